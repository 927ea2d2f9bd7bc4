// Package questions tests, with real processes, how people ask and answer one another.
package questions
