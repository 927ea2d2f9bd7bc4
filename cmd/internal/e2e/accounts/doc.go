// Package accounts tests the life of an account, and tracing, with real processes.
package accounts
