package ta

import (
	"context"
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

func (a *Agent) hooks(_ context.Context, from caller, _ wire.Nothing) ([]wire.Hook, error) {
	return intake.Hooks(a.store, from.device.Account)
}

func (a *Agent) setHook(_ context.Context, from caller, change wire.HookChange) (wire.Nothing, error) {
	if len(change.Sealed) > wire.MaxSealedHook {
		return wire.Nothing{}, wire.Invalid.Errorf("a hook's key may have %d bytes", wire.MaxSealedHook)
	}
	return store.Do(a.store, intake.SetHook{Account: from.device.Account, Change: change})
}

func (a *Agent) findHook(_ context.Context, _ caller, id keys.Hash) (wire.Hooked, error) {
	return intake.Hook(a.store, id)
}

func (a *Agent) postByHook(_ context.Context, _ caller, post wire.HookPost) (tism.ID, error) {
	if err := a.gate.verify(post.Item); err != nil {
		return tism.ID{}, err
	}
	if post.Item.TISM == nil {
		return tism.ID{}, wire.Invalid.Errorf("only a post with its message can be admitted")
	}
	id, err := store.Do(a.store, intake.PostByHook(post))
	if own := post.Item.Entry.Pointer.TISM; id != own && post.Item.TISM.Large() && !errors.Is(err, wire.NeedBody) {
		_, _ = store.Do(a.store, intake.Abandon{TISMs: []tism.ID{own}}) // Failing that, the lease runs out.
	}
	return id, err
}
