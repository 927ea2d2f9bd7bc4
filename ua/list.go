package ua

import (
	"context"
	"iter"

	"example.org/ums/internal/kv"
	"example.org/ums/ua/internal/folder"
	"example.org/ums/ua/internal/shelf"
)

// listPage is how many messages are read in one transaction, so that a slow
// consumer of a long list keeps nobody waiting.
const listPage = 500

// List yields the messages of a folder in the order in which they were posted:
// the latest last of them, or all if last is zero. An error ends the list.
func (a *Agent) List(name Folder, last int) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		r := kv.Range{Limit: listPage}
		id, err := viewFull(a, func(s session) (FolderID, error) {
			id, err := folder.ToList(s.Tx, string(name))
			if last > 0 {
				r.After = s.PlaceBefore(id, last)
			}
			return id, err
		})
		for count := 0; err == nil; {
			var page []Message
			page, err = peek(a, func(s session) []Message {
				shelved := s.Shelved(id, r)
				if len(shelved) > 0 {
					r.After = shelved[len(shelved)-1].Place
				}
				return s.showAll(shelved)
			})
			for _, m := range page {
				if count++; !yield(m, nil) || count == last {
					return
				}
			}
			if err == nil && len(page) < listPage {
				return
			}
		}
		yield(Message{}, err)
	}
}

func (s session) showAll(all []shelf.Shelved) (shown []Message) {
	for _, m := range all {
		shown = append(shown, s.show(m.Message, m.Copy))
	}
	return shown
}

// tailFolder is [Agent.Tail] for messages that are stored.
func (a *Agent) tailFolder(ctx context.Context, name Folder, ready func() error, each func(Message) error) error {
	var seen kv.Key
	return a.device.Watch(ctx, func() (bool, error) {
		first := seen == nil
		fresh, err := viewFull(a, func(s session) (fresh []Message, _ error) {
			id, err := folder.ToList(s.Tx, string(name))
			if err == nil && !first {
				fresh = s.showAll(s.ArrivedIn(id, seen))
			}
			seen = s.LastNumber()
			return fresh, err
		})
		if err == nil && first {
			err = ready()
		}
		for _, m := range fresh {
			if err == nil {
				err = each(m)
			}
		}
		return false, err
	})
}
