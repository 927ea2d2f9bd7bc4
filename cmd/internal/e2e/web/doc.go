// Package web tests the web interface, feeds, pages and webhooks of real servers and
// bridges, with real clients.
package web
