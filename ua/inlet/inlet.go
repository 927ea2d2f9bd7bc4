// Package inlet is the user agent behind a server's webhooks. It stores nothing,
// and has a target's post secret only while it handles a request whose token opens
// it. It never has a read secret.
//
// [Open] makes one, [Inlet.Hook] checks a token, and [Hook.Post] posts.
package inlet

import (
	"context"
	"errors"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/intake"
	"example.org/ums/ua/internal/hooks"
)

// ErrMedia marks a message that lacks the media type which its target is for.
var ErrMedia = errors.New("the target takes only messages that carry")

// Inlet is safe for concurrent use.
type Inlet struct{ porter intake.Porter }

// Open asks a server for the voice of its gateway, which seals what hooks post.
// Scratch is a directory for the sealed chunks of very large messages.
func Open(ctx context.Context, operator wire.Caller, scratch string) (*Inlet, error) {
	own, err := wire.Gateway.Call(ctx, operator, wire.Nothing{})
	if err != nil {
		return nil, fmt.Errorf("asking for the gateway's keys: %w", err)
	}
	speaker := keys.NewSpeaker(own.Certificate, own.Voice)
	return &Inlet{intake.Porter{Caller: operator, Speaker: speaker, Home: own.Certificate.Address.Domain(), Scratch: scratch}}, nil
}

// Hook is a webhook whose token has been shown.
type Hook struct {
	// ID is no secret.
	ID keys.Hash
	// MaxSize is the target's limit on a message, or zero.
	MaxSize int64

	porter intake.Porter
	secret hooks.Secret
	hooked wire.Hooked
}

// Hook gives [wire.NotFound] for a token that is not a hook's, or is one no longer.
func (i *Inlet) Hook(ctx context.Context, token keys.Password) (*Hook, error) {
	secret := hooks.SecretOf(token)
	hooked, err := wire.FindHook.Call(ctx, i.porter.Caller, secret.ID())
	if err != nil {
		return nil, err
	}
	return &Hook{hooked.ID, hooked.Charter.Policy.MaxSize, i.porter, secret, hooked}, nil
}

// key is what a hook's secret opens.
type key struct {
	*target.Access
	from  keys.Address
	title target.Title
}

func (h *Hook) unlock() (k key, _ error) {
	grant, err := h.secret.Open(h.hooked.Hook)
	if err == nil {
		k.Access, err = target.Unlock(h.hooked.Charter.Descriptor, target.Secrets{Post: grant.Post})
	}
	if err == nil {
		k.title, err = k.OpenTitle(h.hooked.Charter.Policy.Title)
	}
	if err != nil {
		return k, fmt.Errorf("opening the hook's key: %w", err)
	}
	k.from = hooks.From(grant.Label)
	return k, nil
}
