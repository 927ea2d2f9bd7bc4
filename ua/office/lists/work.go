package lists

import (
	"context"
	"errors"
	"time"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
)

// retryEvery is how often work is tried that waits for room, or for a body.
const retryEvery = 5 * time.Second

// Run does the lists' tasks until ctx ends: in order within a list, and by turns
// among them. News signals that there may be more.
func (m *Manager) Run(ctx context.Context, news <-chan struct{}) {
	retries := time.NewTicker(retryEvery)
	defer retries.Stop()
	troubled := map[keys.Address]bool{}
	for ctx.Err() == nil {
		if m.round(ctx, troubled) {
			continue
		}
		select {
		case <-ctx.Done():
		case <-news:
		case <-retries.C:
		}
	}
}

// round takes a step for each list that has work, and reports whether any succeeded.
// It logs a list's trouble once, when that begins.
func (m *Manager) round(ctx context.Context, troubled map[keys.Address]bool) (advanced bool) {
	for list := keys.Address(""); ; {
		work, err := wire.ListWork.Call(ctx, m.Porter.Caller, list)
		if err != nil || work.Task.Errand == "" {
			return advanced // The agent logs its own faults.
		}
		list = work.List.Address
		done, err := m.do(ctx, work)
		if err == nil {
			done.List, done.Task = list, work.Task
			_, err = wire.ListDone.Call(ctx, m.Porter.Caller, done)
		}
		if err == nil {
			advanced = true
			delete(troubled, list)
		} else if !troubled[list] && ctx.Err() == nil {
			troubled[list] = true
			m.Log.Warn("a mailing list has to wait", "list", list, "task", work.Task.Errand, "error", err)
		}
	}
}

func (m *Manager) do(ctx context.Context, work wire.Work) (wire.Done, error) {
	switch work.Task.Errand {
	case wire.SendPost:
		return m.sendPost(ctx, work)
	case wire.PostApproved:
		return wire.Done{}, m.postApproved(ctx, work)
	case wire.SendRequest, wire.SendWelcome:
		return m.sendNotice(ctx, work)
	}
	return wire.Done{}, m.tellOwner(ctx, work)
}

// open returns the post in some work, unless there is none that members would be shown.
func (m *Manager) open(work wire.Work) (_ target.Post, ok bool, _ error) {
	if work.Item == nil {
		return target.Post{}, false, nil
	}
	group, err := m.unlock(work.Keys)
	if err != nil {
		return target.Post{}, false, err
	}
	post, unreadable := group.Open(*work.Item)
	return post, unreadable == nil && (post.Type == tism.Mail || post.Type == tism.Text), nil
}

func (m *Manager) sendPost(ctx context.Context, work wire.Work) (wire.Done, error) {
	post, ok, err := m.open(work)
	if !ok {
		return wire.Done{}, err
	}
	for _, signer := range []keys.Certificate{post.Author, post.Sender} {
		if standing, err := m.standingOf(ctx, signer); err != nil || standing == people.Forged {
			return wire.Done{}, err
		}
	}
	return m.copies(work, work.Item.TISM, post.Key)
}

// pointAt makes the gateway's post of a sealed message.
func (m *Manager) pointAt(in *target.Access, t *tism.TISM, key tism.Key) (target.Item, error) {
	gateway := m.Porter.Speaker
	box := target.Box{Key: key, Poster: &gateway.Certificate}
	return in.Append(target.Posting{TISM: t, Box: box, Home: m.Porter.Home, Time: max(tism.At(time.Now()), t.Created)}, gateway)
}

// copies addresses a sealed message to each subscriber in some work.
func (m *Manager) copies(work wire.Work, t *tism.TISM, key tism.Key) (wire.Done, error) {
	done := wire.Done{TISM: t, More: work.More}
	for _, s := range work.Subscribers {
		item, err := m.pointAt(m.Mailbox, t, key)
		if err != nil {
			return done, err
		}
		done.Copies = append(done.Copies, wire.ListCopy{Entry: item.Entry, To: wire.HandleOf(s.Address)})
	}
	return done, nil
}

// postApproved posts held mail as of now, to the target that the list has now.
func (m *Manager) postApproved(ctx context.Context, work wire.Work) error {
	post, ok, err := m.open(work)
	if !ok {
		return err
	}
	group, err := m.unlock(work.Head)
	if err != nil {
		return err
	}
	item, err := m.pointAt(group, work.Item.TISM, post.Key)
	if err == nil {
		_, err = wire.Admit.Call(ctx, m.Porter.Caller, wire.Admission{Items: []wire.MarkedItem{{Item: item, Mark: work.Task.Mark}}, Internet: true})
	}
	if err != nil && wire.Final(err) && !errors.Is(err, wire.Closed) {
		m.Log.Warn("approved mail is held again", "list", work.List.Address, "error", err)
		return nil
	}
	return err
}
