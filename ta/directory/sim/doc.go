// Package sim runs the directory's own nodes over a simulated network, clock and
// storage, and checks every answer against a model. A seed decides all that happens.
package sim
