package news

import (
	"errors"
	"iter"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/spool"
)

// Articles yields those of a group that are in a range.
func Articles(d *device.Device, g Group, r spool.Range) iter.Seq2[spool.Article, error] {
	return paged(d, g, r, func(_ device.Tx, page []spool.Article) []spool.Article { return page })
}

// paged yields what is made of the articles in a range. Each page is read in a
// transaction of its own, so that a slow consumer holds none open. The pages
// grow, so that one who wants only the first pays for no more.
func paged[T any](d *device.Device, g Group, r spool.Range, load func(device.Tx, []spool.Article) []T) iter.Seq2[T, error] {
	const maxPage = 128
	return func(yield func(T, error) bool) {
		for size, r := 1, r; r.From <= r.To; size = min(2*size, maxPage) {
			var page []spool.Article
			made, err := device.Peek(d, func(s device.Tx) []T {
				for a := range spoolOf(s).Articles(g.id, r) {
					if page = append(page, a); len(page) == size {
						break
					}
				}
				return load(s, page)
			})
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, each := range made {
				if !yield(each, nil) {
					return
				}
			}
			if len(page) < size {
				return
			}
			if last := page[size-1].Number; r.Backward {
				r.To = last - 1
			} else {
				r.From = last + 1
			}
		}
	}
}

// Find returns the article that has a Message-ID.
func Find(d *device.Device, messageID string) (spool.Article, error) {
	holder := func(s device.Tx) (spool.Article, error) {
		id, ok := spoolOf(s).Holder(messageID)
		if !ok {
			return spool.Article{}, errNoArticle
		}
		return spool.Article{Message: id, MessageID: messageID}, nil
	}
	if a, err := device.ViewFull(d, holder); !errors.Is(err, wire.NotFound) {
		return a, err
	}
	if _, err := Groups(d); err != nil { // It may be in one that has no numbers yet.
		return spool.Article{}, err
	}
	return device.View(d, holder)
}

var errNoArticle = wire.NotFound.Errorf("there is no such article; it may have been taken back")
