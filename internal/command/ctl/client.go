package ctl

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/springtime/springtime/internal/command/api"
)

const (
	requestTimeout = 30 * time.Second
	maxAnswer      = 32 << 20
	maxRedirects   = 3
)

// A client calls the admin API.
type client struct {
	http    *http.Client
	address url.URL
	header  http.Header
}

func newClient(address string, getenv func(string) string) (*client, error) {
	address = strings.TrimSpace(cmp.Or(address, getenv("SPRINGTIME_URL")))
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		return nil, usagef("no service is named; set SPRINGTIME_URL or -url to the address of its admin page")
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		// The address is not repeated, because it may hold a password.
		return nil, usagef("the service's address is no HTTP URL; write it like http://127.0.0.1:8080/admin/tasks/")
	}
	parsed.Fragment = "" // an address copied from the page has its view there
	c := &client{address: *parsed, http: &http.Client{CheckRedirect: stayOnService}}
	c.header, err = credentials(getenv)
	return c, err
}

func credentials(getenv func(string) string) (http.Header, error) {
	header := http.Header{}
	token, user := strings.TrimSpace(getenv("SPRINGTIME_TOKEN")), getenv("SPRINGTIME_USER")
	switch {
	case token != "" && user != "":
		return nil, usagef("SPRINGTIME_TOKEN and SPRINGTIME_USER are both set; unset one")
	case token != "":
		header.Set("Authorization", "Bearer "+token)
	case user != "":
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+getenv("SPRINGTIME_PASSWORD"))))
	}
	if line := getenv("SPRINGTIME_HEADER"); line != "" {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, usagef(`SPRINGTIME_HEADER has no colon; write it like "X-Api-Key: secret"`)
		}
		header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, nil
}

// stayOnService follows a mux's redirect to a trailing slash, but takes the credentials
// to no other origin.
func stayOnService(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// A refusal is an error that the admin handler answered with.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func isNotFound(err error) bool {
	var r refusal
	return errors.As(err, &r) && r.status == http.StatusNotFound
}

// get reads the answer of one of the API's reads.
func get[T any](ctx context.Context, c *client, call string, query url.Values) (answer T, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := c.send(ctx, http.MethodGet, call, query, nil)
	if err == nil && json.Unmarshal(body, &answer) != nil {
		err = c.notTheHandler("its answer is not the API's JSON")
	}
	return answer, err
}

func (c *client) post(ctx context.Context, request api.Command) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := c.postLong(ctx, request)
	return err
}

// postLong is post for a control that may take any time. If that counts instances, it gives
// their number, also with an error.
func (c *client) postLong(ctx context.Context, request api.Command) (count *int, _ error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	answer, err := c.send(ctx, http.MethodPost, "control", nil, body)
	return resultOf(answer).Count, err
}

func resultOf(answer []byte) (o api.Result) {
	_ = json.Unmarshal(answer, &o) // A proxy's error is no JSON, and is told by its status.
	return o
}

func (c *client) send(ctx context.Context, method, call string, query url.Values, body []byte) ([]byte, error) {
	address := c.address
	address.RawQuery = strings.TrimSuffix("api="+call+"&"+query.Encode(), "&")
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, exitf(exitUnreachable, "%s could not be reached: %w", c.address.Redacted(), errors.Unwrap(err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, exitf(exitUnreachable, "reading from %s: %w", c.address.Redacted(), err)
	}
	// Every command reads before it posts, and a redirect may turn a POST into a GET.
	if final := response.Request.URL; json.Valid(answer) {
		c.address.Path, c.address.RawPath = final.Path, final.RawPath
	}
	return answer, c.failureOf(method, response, answer)
}

func (c *client) failureOf(method string, response *http.Response, answer []byte) error {
	body := resultOf(answer)
	switch status := response.StatusCode; {
	case status == http.StatusOK && (method == http.MethodGet || body.Count != nil), status == http.StatusNoContent:
		return nil
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return exitf(exitUnreachable, "%s (credentials come from SPRINGTIME_TOKEN, SPRINGTIME_USER with SPRINGTIME_PASSWORD, or SPRINGTIME_HEADER)", cmp.Or(body.Error, response.Status))
	case body.Error == "" || status > http.StatusNotImplemented:
		return c.notTheHandler("it answered " + strings.TrimSpace(response.Status+" "+response.Header.Get("Location")))
	case status == http.StatusBadRequest:
		return exitError{exitUsage, refusal{status, body.Error}}
	default:
		return refusal{status, body.Error}
	}
}

func (c *client) notTheHandler(why string) error {
	return exitError{exitUnreachable, fmt.Errorf("no admin handler answers at %s: %s; check the address and the credentials", c.address.Redacted(), why)}
}
