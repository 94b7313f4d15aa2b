// Package storetest checks that a [cluster.Store] keeps its contract.
package storetest
