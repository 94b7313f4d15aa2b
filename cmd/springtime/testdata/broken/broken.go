//go:build broken

package broken

var n int = "text"
