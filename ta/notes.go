package ta

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ta/notes"
	"example.org/ums/ta/store"
	"example.org/ums/ta/store/intake"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/wire"
)

func (a *Agent) newNotes() *notes.Desk {
	wake := func(account keys.Name) { a.announce(tables.Changes{Accounts: []keys.Name{account}}) }
	desk := notes.New(notes.Config{Store: a.store, Router: a.router, Wake: wake, Log: a.config.Log})
	a.router.SetKeeper(desk)
	return desk
}

// forAccount makes a handler of an operation that needs to know only whose device calls.
func forAccount[Q, R any](serve func(context.Context, keys.Name, Q) (R, error)) func(context.Context, caller, Q) (R, error) {
	return func(ctx context.Context, from caller, request Q) (R, error) {
		return serve(ctx, from.device.Account, request)
	}
}

func (a *Agent) fileNote(_ context.Context, from caller, filing wire.NoteFiling) (wire.Nothing, error) {
	if len(filing.Memo) > wire.MaxNoteMemo || filing.Item == nil && len(filing.Memo) > 0 || filing.Item != nil && filing.Item.TISM == nil {
		return wire.Nothing{}, wire.Invalid.Errorf("a note is filed as a post with its message, and a memo of up to %d bytes", wire.MaxNoteMemo)
	}
	if filing.Item != nil {
		if err := a.gate.verify(*filing.Item); err != nil {
			return wire.Nothing{}, err
		}
	}
	return store.Do(a.store, intake.FileNote{Account: from.device.Account, NoteFiling: filing})
}
