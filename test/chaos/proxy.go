package main

import (
	"context"
	"io"
	"net"
	"sync"
)

// A proxy is one worker's network: a loopback port that leads to the server.
type proxy struct {
	net.Listener
	// flowing is locked while the link hangs. What was sent arrives afterwards.
	flowing sync.RWMutex

	mu     sync.Mutex
	server string
	link   context.Context // its end closes the connections
	drop   context.CancelFunc
}

func newProxy(server string) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{Listener: listener, server: server}
	p.link, p.drop = context.WithCancel(context.Background())
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p, nil
}

func (p *proxy) serve(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	link, addr := p.link, p.server
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(link, "tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	open, hangUp := context.WithCancel(link)
	pipe := func(to, from net.Conn) {
		defer hangUp()
		_, _ = io.Copy(gated{to, &p.flowing}, from)
	}
	go pipe(server, client)
	go pipe(client, server)
	<-open.Done()
}

// leadTo sends new connections to another server.
func (p *proxy) leadTo(server string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.server = server
}

// cut closes every connection, and each new one, until heal is called.
func (p *proxy) cut() (heal func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.drop()
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.link, p.drop = context.WithCancel(context.Background())
	}
}

// hang holds back all traffic until heal is called.
func (p *proxy) hang() (heal func()) {
	p.flowing.Lock()
	return p.flowing.Unlock
}

type gated struct {
	to   io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(data []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.to.Write(data)
}
