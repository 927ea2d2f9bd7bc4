package talk

import (
	"context"
	"errors"
	"io"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/compose"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/shelf"
	"example.org/ums/ua/letter"
)

// Hasten has the server admit lines to a common room in one commit, which is then the
// only one. If it returns neither posts nor an error, nothing was posted: the script is
// for the outbox, which knows what to do about mirrors, rotations and refusals.
func (t Talk) Hasten(ctx context.Context, strategy tism.Routine, in Venue, lines []Line, script []compose.Line) ([]Post, error) {
	if t.common == nil {
		return nil, nil
	}
	o, err := t.common.look(ctx)
	if err != nil {
		return nil, err
	}
	r, common := o.room(in.Name)
	if !common {
		return nil, nil
	}
	if err := t.common.answer(r, lines, script); err != nil {
		return nil, err
	}
	ids, err := t.common.speak(strategy, r, script)
	var posts []Post
	for i, id := range ids {
		posts = append(posts, t.Said(in, id, lines[i]))
		posts[i].Status = wire.Delivered
	}
	return posts, err
}

// answer completes the lines of a script that answer posts which the cache may lack.
func (c *Common) answer(r room, lines []Line, script []compose.Line) error {
	for i, line := range lines {
		if line.Parent == (tism.ID{}) {
			continue
		}
		if e, err := c.entry(r, line.Parent); err != nil {
			return err
		} else if e != nil {
			script[i].Answered = letter.Header{Subject: e.Post.Subject, MessageID: shelf.Identifier(line.Parent, e.Post.Summary), InReplyTo: e.Post.Parent}
		}
	}
	return nil
}

// speak returns no message and no error if the lines must be queued.
func (c *Common) speak(strategy tism.Routine, r room, script []compose.Line) ([]tism.ID, error) {
	if !r.Target.Posts() || r.mirrored || len(script) > wire.MaxItems {
		return nil, nil
	}
	if queued, err := device.Peek(c.Device, r.hasQueued); queued || err != nil {
		return nil, err
	}
	ids, items := make([]tism.ID, len(script)), make([]target.Item, len(script))
	for i, line := range script {
		var err error
		if items[i], err = c.seal(strategy, r, line); err != nil {
			return nil, err
		}
		ids[i] = items[i].Entry.Pointer.TISM
	}
	err := c.Device.Speak(items)
	if _, refused := errors.AsType[*wire.Error](err); refused {
		return nil, nil
	} else if err != nil {
		c.Device.Warn(err)
		return nil, wire.Unavailable.Errorf("the server has a fault; its operator will find the cause in its log")
	}
	return ids, nil
}

// seal makes the post of a line. The commons are told what is in it, since checking
// its signatures would take them longer than all else that it costs.
func (c *Common) seal(strategy tism.Routine, r room, line compose.Line) (target.Item, error) {
	self, key := c.Device.Self, tism.NewKey()
	draft := tism.Draft{Summary: line.Summary(), Created: self.Now(), Strategy: tism.Strategy{Routine: strategy}, Body: strings.NewReader(line.Text)}
	sealed, opened, err := tism.SealOpened(draft, self.Speaker, key, io.Discard) // No line is large.
	if err != nil {
		return target.Item{}, err
	}
	item, err := self.Post(r.Target.Access, replica.Sealed{TISM: sealed, Key: key}, target.Box{})
	if err == nil {
		c.Device.Commons().Made(item, target.Post{Opened: opened, Box: target.Box{Key: key}, Sender: opened.Author})
	}
	return item, err
}

// hasQueued reports whether a post would overtake one in the outbox.
func (r room) hasQueued(s device.Tx) bool {
	for d := range s.Unsent() {
		if d.Shown() && r.has(d.Invite.Target) {
			return true
		}
	}
	return false
}
