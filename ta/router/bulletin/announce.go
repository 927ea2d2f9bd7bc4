package bulletin

import (
	"context"
	"time"

	"example.org/ums/ta/store"
	"example.org/ums/ta/store/bulletinbook"
	"example.org/ums/ta/store/public"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

const (
	// postsAtOnce is few enough that their announcements fit one request.
	postsAtOnce = 16
	// idleWait is how long a request for posts waits for one.
	idleWait = 20 * time.Second
)

// Unannounced serves [wire.Unannounced].
func (b *Board) Unannounced(ctx context.Context) ([]wire.PublicPost, error) {
	posted := b.posted.next()
	posts, err := public.Unannounced(b.config.Store, postsAtOnce)
	if err != nil || len(posts) > 0 {
		return posts, err
	}
	select {
	case <-posted:
		return public.Unannounced(b.config.Store, postsAtOnce)
	case <-time.After(idleWait):
	case <-b.config.Closing:
	case <-ctx.Done():
	}
	return nil, nil
}

// Announce serves [wire.Announce].
func (b *Board) Announce(posts []wire.Digested) error {
	if len(posts) > wire.MaxItems {
		return wire.TooLarge.Errorf("a request may announce %d posts", wire.MaxItems)
	}
	drafts := make(public.Announce, len(posts))
	for i, post := range posts {
		var err error
		if drafts[i], err = b.draft(post); err != nil {
			return err
		}
	}
	_, err := store.Do(b.config.Store, drafts)
	return err
}

func (b *Board) draft(post wire.Digested) (bulletinbook.Draft, error) {
	a, err := public.Announcement(b.config.Store, post.Entry)
	d := bulletinbook.Draft{Entry: post.Entry, Target: a.Target, TISM: a.TISM}
	if err != nil || a.Name.Name == "" || len(post.Attrs) == 0 {
		return d, err
	}
	a.Attrs = post.Attrs
	a.Attrs["target"] = filter.String(a.Label())
	if unfit := a.Check(); unfit != nil {
		// To refuse it would hold up every post behind it.
		b.config.Log.Error("a post cannot be announced", "entry", post.Entry, "kind", wire.AsError(unfit).Kind)
		return d, nil
	}
	circular, withdrawal := a.Sign(b.config.Signer, b.config.Secret.Derive("withdrawal secret", a.Target[:], a.TISM[:]))
	d.Sealed, d.Withdrawal = b.seal(withdrawal.ID(), circular), withdrawal
	return d, nil
}
