// Package web tests the feeds, pages and webhooks of a real server, with real clients.
package web
