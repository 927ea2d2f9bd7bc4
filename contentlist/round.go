package contentlist

import (
	"context"
	"fmt"
	"slices"
)

// minWindow keeps a request from shrinking to nothing after a long listing.
const minWindow = 2 * fanOut

// round asks about the lowest doubts, and replaces them by what the reply
// leaves open.
func (r *initiator) round(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	request := newDraft(header{roleRequest, r.cut, newSalt()})
	if err := r.view(func(l *List) error { return r.compose(l, request) }); err != nil {
		return err
	}
	data, err := r.ask(ctx, request.encode())
	if err != nil {
		return err
	}
	reply, err := decodeMessage(data, roleReply)
	if err != nil {
		return err
	}
	if !reply.answers(request.message) {
		return fmt.Errorf("%w content list message: not a reply to this request", ErrMalformed)
	}
	narrowed, err := r.compare(ctx, reply)
	if err != nil {
		return err
	}

	// Where differences are dense a reply covers a small part of its request,
	// and the rest was sent for nothing. The window follows what was covered.
	left := request.beyond(reply.end())
	if len(left) == 0 {
		r.window = min(2*r.window, maxSpans)
	} else {
		r.window = max(2*(len(request.spans)-len(left)), minWindow)
	}
	r.doubts = slices.Concat(narrowed, left, r.doubts)
	return nil
}

// compose moves as many doubts as fit into the request.
func (r *initiator) compose(l *List, request *draft) error {
	root, err := l.openRoot()
	if err != nil {
		return err
	}
	for len(r.doubts) > 0 && len(request.spans) < r.window && !request.full() {
		d := r.doubts[0]
		r.doubts = r.doubts[1:]
		if d.first != request.next() {
			request.skipThrough(d.first.previous())
		}
		mine, err := l.slice(root, d.interval)
		if err != nil {
			return err
		}
		if !d.differs {
			request.add(digestSpan(d.interval, request.salt.digest(mine)))
			continue
		}
		pieces, err := l.split(mine, d.interval, request.salt)
		if err != nil {
			return err
		}
		request.add(pieces...)
	}
	return nil
}

// answers reports whether m is a reply to request that makes claims only inside
// the intervals asked about. So nothing settled is ever opened again, and no ID
// is reported twice.
func (m message) answers(request message) bool {
	if m.header != request.reply() || m.end().Compare(request.end()) > 0 {
		return false
	}
	questions := request.spans
	for _, s := range m.spans {
		for questions[0].last.Compare(s.first) < 0 {
			questions = questions[1:]
		}
		asked := questions[0].claim == claimDigest && questions[0].covers(s.interval)
		if s.claim != claimNothing && !asked {
			return false
		}
	}
	return true
}

// beyond returns what the request m asked about above the end of its reply.
func (m message) beyond(end ID) []doubt {
	var left []doubt
	for _, s := range m.spans {
		if s.claim == claimNothing || s.last.Compare(end) <= 0 {
			continue
		}
		if s.first.Compare(end) <= 0 {
			s.first = end.next()
		}
		left = append(left, doubt{interval: s.interval})
	}
	return left
}
