// Package service tests umsd as a service manager and a monitoring system meet it:
// metrics, health, the log, reloading and stopping.
package service
