// Package search runs package index on a device: it feeds it the mail, keeps it up
// to date when idle, and keeps a search to the folders that it is for.
package search

import (
	"cmp"
	"context"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/shelf"
)

// pageSize is how many messages are read in one transaction.
const pageSize = 500

// Among returns those of some messages that match, in the same order.
func Among(ctx context.Context, d *device.Device, q index.Query, among []tism.ID) ([]tism.ID, error) {
	if d.Self.SendOnly() {
		return nil, device.ErrSendOnly
	}
	search, err := Index(d, searching).Search(ctx, []index.Query{q}, func(waiting []tism.ID) (chosen []tism.ID, _ error) {
		wanted := make([]bool, len(waiting))
		for _, id := range among {
			if i, ok := slices.BinarySearchFunc(waiting, id, tism.ID.Compare); ok && !wanted[i] {
				wanted[i], chosen = true, append(chosen, id)
			}
		}
		return chosen, nil
	})
	if err != nil {
		return nil, err
	}
	return search.Matching(ctx, among)
}

// Words returns the messages in a folder that have every word, in the order of a
// listing: the latest last of them, or all if last is zero.
func Words(ctx context.Context, d *device.Device, words []string, in shelf.FolderID, last int) ([]tism.ID, error) {
	var queries []index.Query
	for _, word := range words {
		queries = append(queries, index.Query{Text: word, In: index.InGist})
	}
	x := Index(d, searching)
	x.Progress = func(done, total int) {
		d.Report(device.Transfer{Phase: Indexing, Done: int64(done), Total: int64(total), Ended: done == total})
	}
	search, err := x.Search(ctx, queries, func(waiting []tism.ID) ([]tism.ID, error) { return listed(d, waiting, in) })
	if err != nil {
		return nil, err
	}
	candidates, err := listed(d, search.Candidates(), in)
	// Candidates are read from the latest back, and no more of them than it takes.
	var found []tism.ID
	for size := cmp.Or(last, len(candidates)); err == nil && len(candidates) > 0; size *= 2 {
		var more []tism.ID
		cut := max(len(candidates)-size, 0)
		more, err = search.Matching(ctx, candidates[cut:])
		if found, candidates = append(more, found...), candidates[:cut]; last > 0 && len(found) >= last {
			return found[len(found)-last:], err
		}
	}
	return found, err
}

// listed returns those of ids that a search in a folder covers, in the order of a listing.
func listed(d *device.Device, ids []tism.ID, in shelf.FolderID) (chosen []tism.ID, _ error) {
	posted := map[tism.ID]tism.Time{}
	for some := range slices.Chunk(ids, pageSize) {
		page, err := device.Peek(d, func(s device.Tx) []shelf.Shelved { return Covered(s, some, in) })
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			posted[m.ID], chosen = m.Posted, append(chosen, m.ID)
		}
	}
	slices.SortFunc(chosen, func(x, y tism.ID) int { return cmp.Or(cmp.Compare(posted[x], posted[y]), x.Compare(y)) })
	return chosen, nil
}

// Covered returns a copy of each message that has one where a search looks. An alert
// repeats its post, so only a search of its folder finds it.
func Covered(s device.Tx, ids []tism.ID, in shelf.FolderID) (found []shelf.Shelved) {
	covered := func(c shelf.Copy) bool {
		return c.Folder == in || in == shelf.All && c.Folder != shelf.Junk && c.Folder != shelf.Trash && c.Folder != shelf.Refused
	}
	for _, id := range ids {
		if m, err := s.Message(id); err == nil && !m.Gone() && (in != shelf.All || !m.IsAlert()) {
			copies := append([]shelf.Copy{m.Main()}, m.Copies...)
			if i := slices.IndexFunc(copies, covered); i >= 0 {
				found = append(found, shelf.Shelved{Message: m, Copy: copies[i]})
			}
		}
	}
	return found
}
