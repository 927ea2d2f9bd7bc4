package ua

import (
	"context"
	"iter"

	"example.org/ums/tism"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/index"
	"example.org/ums/ua/internal/search"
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
// Of an unread post whose body is left with its poster, it searches only the head.
func (a *Agent) Search(ctx context.Context, q Query, among []tism.ID) ([]tism.ID, error) {
	return search.Among(ctx, a.device, q, among)
}

// Matches is [Agent.List] for the messages that have each of some words or phrases
// in their subject, addresses or body. Here [All] is every folder but Junk, Trash
// and Refused, and no alert. It reports the progress of any indexing that it has to do.
func (a *Agent) Matches(ctx context.Context, words []string, name Folder, last int) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		var ids []tism.ID
		in, err := viewFull(a, func(s session) (FolderID, error) { return folder.ToList(s.Tx, string(name)) })
		if err == nil {
			ids, err = search.Words(ctx, a.device, words, in, last)
		}
		for ; err == nil && len(ids) > 0; ids = ids[min(len(ids), listPage):] {
			var page []Message
			page, err = peek(a, func(s session) []Message { return s.showAll(search.Covered(s.Tx, ids[:min(len(ids), listPage)], in)) })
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
