package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/springtime/springtime/springtest"
)

func TestTheAdminPageNeedsThePassword(t *testing.T) {
	p := newWorld(t).build(t)
	springtest.Validate(t, p.pp)
	status := func(password, given string) int {
		request := httptest.NewRequest("GET", "/admin/?api=tasks", nil)
		request.SetBasicAuth("admin", given)
		response := httptest.NewRecorder()
		adminPage(p.pp.Registrar(), password).ServeHTTP(response, request)
		return response.Code
	}
	assert.Equal(t, http.StatusOK, status("secret", "secret"))
	assert.Equal(t, http.StatusUnauthorized, status("secret", "wrong"))
	assert.Equal(t, http.StatusUnauthorized, status("", ""))
}
