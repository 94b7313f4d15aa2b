package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// These ports lie below those that the system gives to clients, and to a listener on port 0.
const firstPort, lastPort = 20000, 32767

// ReservePort gives a loopback port that stays free until release, even while its server is
// down. It holds the UDP port of that number, which keeps the tests of other processes away.
func ReservePort() (port string, release func(), err error) {
	for range 100 {
		port = strconv.Itoa(firstPort + rand.N(lastPort-firstPort))
		if release, err = reserve("127.0.0.1:" + port); err == nil {
			return port, release, nil
		}
	}
	return "", nil, fmt.Errorf("no port is free: %w", err)
}

func reserve(addr string) (release func(), err error) {
	held, err := net.ListenPacket("udp", addr)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		held.Close()
		return nil, err
	}
	return func() { held.Close() }, listener.Close()
}
