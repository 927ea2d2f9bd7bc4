package ua

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ua/internal/aliases"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/replica"
)

type (
	// AliasPlan leads an alias To all of some recipients or to Any one, Via some services first.
	AliasPlan = aliases.Plan
	// Alias is one of the user's: an Address with its plan.
	Alias = aliases.Own
	// Hop is an alias or one of its legs, with what comes Next.
	Hop = aliases.Hop
	// Errand is a Message that the user is to pass on, as a service of an Alias.
	Errand = aliases.Waiting
	// Conversion is the Body that a service sends on in a message's place.
	Conversion = compose.Conversion
)

// AliasAddress reads an address, or a name at the user's domain.
func (a *Agent) AliasAddress(text string) (keys.Address, error) { return aliases.Parse(a.device, text) }

// SetAlias makes an alias with a name at the user's domain, or re-points one of theirs.
// Every message that is sent after it returns goes by the new plan.
func (a *Agent) SetAlias(ctx context.Context, name string, plan AliasPlan) (Alias, error) {
	return aliases.Set(ctx, a.device, name, plan)
}

// RemoveAlias ends one of the user's aliases, and returns its address.
func (a *Agent) RemoveAlias(ctx context.Context, name string) (keys.Address, error) {
	return aliases.Remove(ctx, a.device, name)
}

// Aliases returns the user's own.
func (a *Agent) Aliases(ctx context.Context) ([]Alias, error) { return aliases.List(ctx, a.device) }

// ResolveAlias returns all that anyone's alias leads to, and pins its owner as sending would.
func (a *Agent) ResolveAlias(ctx context.Context, address keys.Address) (Hop, error) {
	return aliases.Show(ctx, a.device, address)
}

// Errands returns the messages that wait for the user as a service, oldest first.
func (a *Agent) Errands() ([]Errand, error) { return aliases.Queue(a.device) }

// Pass sends a message on to the rest of its alias's stack. With no conversion it posts the
// message itself, so its author's signature holds and nothing is uploaded again.
func (a *Agent) Pass(ctx context.Context, errand Errand, conversion *Conversion) (Outgoing, error) {
	if conversion == nil {
		return aliases.Pass(ctx, a.device, errand, nil)
	}
	return aliases.Pass(ctx, a.device, errand, func(ctx context.Context) (replica.Sealed, error) {
		return a.composer().Convert(ctx, errand.Message, *conversion)
	})
}
