package intake

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/ctxio"
)

var errMisfit = wire.Unavailable.Errorf("the server's answer does not fit the question")

// Porter seals mail and carries it to a server. It is safe for concurrent use.
type Porter struct {
	Caller  wire.Caller
	Speaker keys.Speaker
	// Home is the domain of the server.
	Home keys.Domain
	// Scratch is a directory for the sealed chunks of very large bodies.
	Scratch string
	// Now stands in for the clock, if it is set.
	Now func() tism.Time
}

func (p Porter) now() tism.Time {
	if p.Now != nil {
		return p.Now()
	}
	return tism.At(time.Now())
}

// Seal seals an RFC 5322 message unchanged, reading it once and to its end.
func (p Porter) Seal(ctx context.Context, mail io.Reader, origin tism.Origin) (*Parcel, error) {
	summary, whole, err := Summarise(mail, origin)
	if err != nil {
		return nil, err
	}
	return p.seal(ctx, summary, whole)
}

func (p Porter) seal(ctx context.Context, summary tism.Summary, body io.Reader) (_ *Parcel, err error) {
	parcel := &Parcel{Key: tism.NewKey(), chunks: spool{dir: p.Scratch}}
	draft := tism.Draft{Summary: summary, Created: p.now(), Body: ctxio.Reader(ctx, body)}
	if parcel.TISM, parcel.BodyHash, err = tism.SealHashed(draft, p.Speaker, parcel.Key, &parcel.chunks); err != nil {
		return nil, errors.Join(err, parcel.Close())
	}
	return parcel, nil
}

// Post is a parcel on its way into one target.
type Post struct {
	Parcel *Parcel
	To     *target.Access
	// Box needs no key: it is given the parcel's.
	Box target.Box
	// Mark, if set, has the post passed over where one with that mark is there.
	Mark keys.Hash
}

// Admit has the server take posts, all of them or none, and returns once they are
// on its disk. They must fit one request (see [wire.Budget]). Internet is as in
// [wire.Admission].
func (p Porter) Admit(ctx context.Context, posts []Post, internet bool) (wire.Admitted, error) {
	admission := wire.Admission{Items: make([]wire.MarkedItem, len(posts)), Internet: internet}
	for i, post := range posts {
		var err error
		if admission.Items[i], err = p.Item(post); err != nil {
			return wire.Admitted{}, err
		}
	}
	return p.admit(ctx, posts, admission)
}

// Prepare makes a post's item, and sends a large body ahead of it, for a request
// other than [wire.Admit].
func (p Porter) Prepare(ctx context.Context, post Post) (wire.MarkedItem, error) {
	if err := p.upload(ctx, []Post{post}); err != nil {
		return wire.MarkedItem{}, err
	}
	return p.Item(post)
}

// Item makes a post's item, and sends nothing.
func (p Porter) Item(post Post) (wire.MarkedItem, error) {
	t := post.Parcel.TISM
	post.Box.Key = post.Parcel.Key
	item, err := post.To.Append(target.Posting{TISM: t, Box: post.Box, Home: p.Home, Time: max(p.now(), t.Created)}, p.Speaker)
	return wire.MarkedItem{Item: item, Mark: post.Mark}, err
}

func (p Porter) admit(ctx context.Context, posts []Post, admission wire.Admission) (wire.Admitted, error) {
	// A parcel is new, so the server is sure to lack its body. It asks for one
	// again only if the lease has lapsed in between.
	for again := true; ; again = false {
		if err := p.upload(ctx, posts); err != nil {
			return wire.Admitted{}, err
		}
		admitted, err := wire.Admit.Call(ctx, p.Caller, admission)
		if err == nil && len(admitted.New) != len(posts) {
			return wire.Admitted{}, errMisfit
		}
		if !again || !errors.Is(err, wire.NeedBody) {
			return admitted, err
		}
	}
}

// upload sends each large body once, a few at a time, so that they share the
// server's commits.
func (p Porter) upload(ctx context.Context, posts []Post) error {
	const atOnce = 4
	var uploads errgroup.Group
	uploads.SetLimit(atOnce)
	sent := map[*Parcel]bool{}
	for _, post := range posts {
		if parcel := post.Parcel; parcel.TISM.Large() && !sent[parcel] {
			sent[parcel] = true
			uploads.Go(func() error {
				return wire.SendBody(ctx, p.Caller, wire.UploadRequest{TISM: *parcel.TISM}, parcel.Chunk, func(int) {})
			})
		}
	}
	return uploads.Wait()
}
