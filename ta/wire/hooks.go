package wire

import (
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations on webhooks.
var (
	// Hooks returns the account's hooks, without their sealed keys.
	Hooks = Op[Nothing, []Hook]{"hook-ls", quick}
	// SetHook adds, moves or removes one of the account's hooks.
	SetHook = Op[HookChange, Nothing]{"hook-set", quick}
	// FindHook gives the operator a hook, and the charter of its target.
	FindHook = Op[keys.Hash, Hooked]{"hook-get", quick}
	// PostByHook admits a post to a hook's target, and returns its message's ID once
	// it is on disk. For a key that the hook has seen it admits nothing, and returns
	// the ID of that time, or [Exists] if the content was another.
	PostByHook = Op[HookPost, tism.ID]{"hook-post", quick}
)

// The bounds on hooks.
const (
	// MaxHooks is how many an account may have.
	MaxHooks = 64
	// MaxHookKeys is how many of its latest keys a hook remembers.
	MaxHookKeys = 10_000
	// MaxSealedHook bounds [Hook.Sealed].
	MaxSealedHook = 2048
)

// Hook is the right to post to a target, kept for whoever brings a secret.
type Hook struct {
	// ID is a hash of the secret.
	ID     keys.Hash `cbor:"1,keyasint"`
	Target target.ID `cbor:"2,keyasint,omitzero"`
	// Sealed has the target's post secret, and only the hook's secret opens it.
	Sealed []byte `cbor:"3,keyasint,omitempty"`
}

// HookChange removes a hook if it names no target.
type HookChange struct {
	Hook `cbor:"1,keyasint"`
	// Was is the target that the device saw it lead to, or zero if there was no such
	// hook. If that has changed since, the request does nothing but remove.
	Was target.ID `cbor:"2,keyasint,omitzero"`
}

// Hooked is a hook with its target's charter.
type Hooked struct {
	Hook    `cbor:"1,keyasint"`
	Charter target.Charter `cbor:"2,keyasint"`
}

// HookPost is a post that came by a hook.
type HookPost struct {
	Hook keys.Hash   `cbor:"1,keyasint"`
	Item target.Item `cbor:"2,keyasint"`
	// Key, if set, is the same in a retry. Both it and Content are keyed hashes.
	Key     keys.Hash `cbor:"3,keyasint,omitzero"`
	Content keys.Hash `cbor:"4,keyasint,omitzero"`
}
