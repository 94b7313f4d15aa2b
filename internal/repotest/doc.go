// Package repotest holds the tests of the repository as a whole: its manual, its
// imports, and its use from another module.
package repotest
