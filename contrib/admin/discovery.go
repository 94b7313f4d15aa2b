package admin

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Spring Boot Admin finds an application's endpoints in an index of links, which counts
// only under one of Actuator's media types. Failing that, it sends OPTIONS to each path
// that it knows.
const (
	actuatorV3 = "application/vnd.spring-boot.actuator.v3+json"
	actuatorV2 = "application/vnd.spring-boot.actuator.v2+json"

	apiScheduledTasks = "scheduledtasks"
	apiHealth         = "health"
)

// actuatorEndpoint gives the endpoint that the path names, if any. The page may be mounted
// at a path that ends in /health, so a request for that endpoint has to ask for JSON.
func actuatorEndpoint(r *http.Request) string {
	_, last := path.Split(r.URL.Path)
	if last == apiScheduledTasks || last == apiHealth && (wantsJSON(r) || r.Method == http.MethodOptions) {
		return last
	}
	return ""
}

func accepted(r *http.Request) string { return strings.Join(r.Header.Values("Accept"), ",") }

func wantsJSON(r *http.Request) bool {
	return strings.Contains(accepted(r), "json") && !strings.Contains(accepted(r), "text/html")
}

// setActuatorType answers in the version that the request names. Spring Boot Admin would
// take plain JSON for Spring Boot 1's format.
func setActuatorType(w http.ResponseWriter, r *http.Request) {
	for _, mediaType := range []string{actuatorV2, actuatorV3} {
		if strings.Contains(accepted(r), mediaType) {
			w.Header().Set("Content-Type", mediaType)
		}
	}
}

type linkJSON struct {
	Href      string `json:"href"`
	Templated bool   `json:"templated"`
}

func serveIndex(w http.ResponseWriter, r *http.Request) error {
	self := addressOf(r)
	links := map[string]linkJSON{"self": {Href: self.String()}}
	for _, endpoint := range []string{apiHealth, apiScheduledTasks} {
		links[endpoint] = linkJSON{Href: self.JoinPath(endpoint).String()}
	}
	setActuatorType(w, r)
	return writeJSON(w, http.StatusOK, map[string]map[string]linkJSON{"_links": links})
}

// addressOf gives the address that the client used. A proxy's headers need no trust here,
// because the answer goes back to their sender and is never cached.
func addressOf(r *http.Request) *url.URL {
	forwarded := func(name string) string {
		first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-"+name), ",")
		return strings.TrimSpace(first)
	}
	address := &url.URL{Scheme: "http", Host: cmp.Or(forwarded("Host"), r.Host), Path: r.URL.Path}
	if r.TLS != nil || forwarded("Proto") == "https" {
		address.Scheme = "https"
	}
	// RequestURI still has what http.StripPrefix took off.
	if sent, err := url.ParseRequestURI(r.RequestURI); err == nil {
		address.Path = sent.Path
	}
	address.Path = strings.TrimSuffix(forwarded("Prefix"), "/") + address.Path
	return address
}

// healthJSON is the answer of Spring Boot's /actuator/health.
type healthJSON struct {
	Status  string            `json:"status"`
	Details map[string]string `json:"details,omitempty"`
}

func (h *handler) serveHealth(w http.ResponseWriter, r *http.Request, _ url.Values) error {
	setActuatorType(w, r)
	if err := h.health(r.Context()); err != nil {
		return writeJSON(w, http.StatusServiceUnavailable, healthJSON{"DOWN", map[string]string{"error": h.errorText(err)}})
	}
	return writeJSON(w, http.StatusOK, healthJSON{Status: "UP"})
}
