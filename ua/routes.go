package ua

import (
	"context"

	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/device"
)

// Way is how a message would reach a recipient.
type Way = compose.Way

// The ways.
const (
	// Sealed: only the recipient can read it. If they are out of reach it waits, and never
	// goes unsealed.
	Sealed Way = compose.Sealed
	// Ordinary: it goes as internet mail.
	Ordinary Way = compose.Ordinary
	// Relayed: it is sealed to a group that is also a mailing list, whose subscribers get
	// internet mail.
	Relayed Way = compose.Relayed
	// Public: it is posted where anyone may read.
	Public Way = compose.Public
	// InOrganisation: it is posted where its owner's colleagues, and their server, may read.
	InOrganisation Way = compose.Open
	// Undecided: the look-up fails for now. The message would wait, and then go either way.
	Undecided Way = compose.Undecided
	// Changed: the recipient's key is not the pinned one, so Send refuses. See [Agent.Trust].
	Changed Way = compose.Changed
	// Wrong: Send refuses for another reason.
	Wrong Way = compose.Wrong
)

// Route has a recipient's name in To, their Way, and the Reason for any trouble. Whose is
// the address that has a [Changed] key, or that is [Wrong] and was once reached sealed.
type Route = compose.Route

// Routes returns what [Agent.Send] would do for each of some single recipients, in their
// order. It changes nothing, but their servers hear the question. Those whose look-up
// outlasts ctx count as out of reach.
func (a *Agent) Routes(ctx context.Context, recipients []string) ([]Route, error) {
	c := a.composer()
	c.Device = a.device.Rehearsal()
	return c.Routes(ctx, recipients)
}

// FixRoutes is Routes for the moment before sending. It pins keys as Send does, so whoever
// it finds [Sealed] can get no internet mail after that, short of [Agent.Unseal].
func (a *Agent) FixRoutes(ctx context.Context, recipients []string) ([]Route, error) {
	// Another device may know a name, or have pinned, unsealed or blocked someone.
	if err := a.device.CatchUp(ctx); !device.CutOff(err) {
		a.device.Warn(err)
	}
	return a.composer().Routes(ctx, recipients)
}
