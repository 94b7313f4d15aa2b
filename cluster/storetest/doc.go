// Package storetest checks that a store keeps the contract of package store.
//
// [Run] is for every store. One that joins its users' transactions also takes [RunTransactions], and
// [RunRowLocks] unless a transaction locks the whole database. What a call costs is not checked.
package storetest
