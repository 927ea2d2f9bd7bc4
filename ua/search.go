package ua

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/shelf"
)

// Query asks for the messages that have its Text anywhere within one header field
// or part, whatever the case, Unicode form and white space. Empty text is in every
// message, and in every field that exists. Field is the name for [InField].
type Query = index.Query

// Scope is where in a message to look.
type Scope = index.Scope

// The scopes.
const (
	// InBody: every text part, nested messages, and the names of attachments.
	InBody Scope = index.InBody
	// InMessage: those, and all of the header.
	InMessage Scope = index.InMessage
	// InField: the header fields of one name.
	InField Scope = index.InField
)

// Search returns those of among that match, in the same order. It first indexes
// any that are new. It warns of those whose text cannot be had, and leaves them out.
func (a *Agent) Search(ctx context.Context, q Query, among []tism.ID) ([]tism.ID, error) {
	if a.SendOnly() {
		return nil, ErrSendOnly
	}
	search, err := a.index().Search(ctx, []Query{q}, func(waiting []tism.ID) (chosen []tism.ID, _ error) {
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

// Matches is [Agent.List] for the messages that have each of some words or phrases
// in their subject, addresses or body. Here [All] is every folder but Junk, Trash
// and Refused. It reports the progress of any indexing that it has to do.
func (a *Agent) Matches(ctx context.Context, words []string, folder Folder, last int) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		var ids []tism.ID
		in, err := viewFull(a, func(s session) (FolderID, error) { return s.listOf(folder) })
		if err == nil {
			ids, err = a.matches(ctx, words, in, last)
		}
		for ; err == nil && len(ids) > 0; ids = ids[min(len(ids), listPage):] {
			var page []Message
			page, err = peek(a, func(s session) []Message { return s.showAll(s.searched(ids[:min(len(ids), listPage)], in)) })
			for _, m := range page {
				if !yield(m, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Message{}, err)
		}
	}
}

func (a *Agent) matches(ctx context.Context, words []string, in FolderID, last int) ([]tism.ID, error) {
	var queries []Query
	for _, word := range words {
		queries = append(queries, Query{Text: word, In: index.InGist})
	}
	x := a.index()
	x.Progress = func(done, total int) {
		a.device.Report(Transfer{Phase: Indexing, Done: int64(done), Total: int64(total), Ended: done == total})
	}
	search, err := x.Search(ctx, queries, func(waiting []tism.ID) ([]tism.ID, error) { return a.listed(waiting, in) })
	if err != nil {
		return nil, err
	}
	candidates, err := a.listed(search.Candidates(), in)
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
func (a *Agent) listed(ids []tism.ID, in FolderID) (chosen []tism.ID, _ error) {
	posted := map[tism.ID]tism.Time{}
	for some := range slices.Chunk(ids, listPage) {
		page, err := peek(a, func(s session) []shelf.Shelved { return s.searched(some, in) })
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

// searched returns a copy of each message that has one where a search looks.
func (s session) searched(ids []tism.ID, in FolderID) (found []shelf.Shelved) {
	covered := func(c shelf.Copy) bool {
		return c.Folder == in || in == shelf.All && c.Folder != shelf.Junk && c.Folder != shelf.Trash && c.Folder != shelf.Refused
	}
	for _, id := range ids {
		if m, err := s.Message(id); err == nil && !m.Gone() {
			copies := append([]shelf.Copy{m.Main()}, m.Copies...)
			if i := slices.IndexFunc(copies, covered); i >= 0 {
				found = append(found, shelf.Shelved{Message: m, Copy: copies[i]})
			}
		}
	}
	return found
}
