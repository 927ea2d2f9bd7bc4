package index

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// catchUp indexes the waiting messages that choose lets through, and returns those
// that could not be read. If it cannot write, as on a full disk, it warns and
// leaves them waiting.
func (x Index) catchUp(ctx context.Context, choose func([]tism.ID) ([]tism.ID, error)) (map[tism.ID]error, error) {
	var ids []tism.ID
	err := x.peek(func(tx *kv.Tx) {
		for _, key := range waiting.Keys(tx, kv.Range{}) {
			ids = append(ids, tism.ID(key))
		}
	})
	if err == nil && len(ids) > 0 {
		ids, err = choose(ids)
	}
	if err != nil {
		return nil, err
	}
	unreadable := map[tism.ID]error{}
	if err := x.indexAll(ctx, ids, unreadable); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		x.Warn(fmt.Errorf("searching may be slow, as the index cannot be brought up to date: %w", err))
	}
	return unreadable, x.warnOf(unreadable)
}

func (x Index) indexAll(ctx context.Context, ids []tism.ID, unreadable map[tism.ID]error) error {
	done := 0
	if len(ids) > 0 {
		defer x.Progress(len(ids), len(ids))
	}
	for page := range slices.Chunk(ids, searchBudget.messages) {
		x.Progress(done, len(ids))
		done += len(page)
		for len(page) > 0 {
			err := x.peek(func(tx *kv.Tx) {
				page = slices.DeleteFunc(page, func(id tism.ID) bool { return unreadable[id] != nil || !waiting.Has(tx, id[:]) })
			})
			if err == nil && len(page) > 0 {
				err = x.indexFirst(ctx, page, unreadable)
			}
			if err != nil {
				return err
			}
		}
	}
	_, err := x.tidy(ctx)
	return err
}

// indexFirst indexes one batch from the start of ids.
func (x Index) indexFirst(ctx context.Context, ids []tism.ID, unreadable map[tism.ID]error) error {
	b := x.read(ctx, ids, searchBudget)
	maps.Copy(unreadable, b.failed)
	if err := x.commit(ctx, b); err != nil {
		return err
	}
	_, err := x.tidy(ctx)
	return err
}
