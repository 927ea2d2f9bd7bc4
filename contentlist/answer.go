package contentlist

const (
	// An interval that differs is listed, not split, if it holds at most
	// fewIDs, or lopsided times as many as the initiator has there: then most
	// of its IDs have to travel anyway.
	fewIDs   = 16
	lopsided = 4
)

// Answer returns the reply to a message from [Reconcile]. It changes nothing
// and remembers nothing, so a message may be repeated, or answered by another
// replica.
//
// Whatever the message holds, the work is bounded by a few paths through the
// trie for each span in it and in the reply. A bad one is an [ErrMalformed].
func (l *List) Answer(message []byte) (reply []byte, err error) {
	request, err := decodeMessage(message, roleRequest)
	if err != nil {
		return nil, err
	}
	root, err := l.openRoot()
	if err != nil {
		return nil, err
	}
	out := newDraft(request.reply())
	for _, question := range request.spans {
		if err := l.answerSpan(out, root, question); err != nil {
			return nil, err
		}
		// The initiator asks again for whatever lies beyond the reply.
		if out.full() || out.end() != question.last {
			break
		}
	}
	return out.encode(), nil
}

func (l *List) answerSpan(out *draft, root *node, question span) error {
	if question.claim == claimNothing {
		out.skipThrough(question.last)
		return nil
	}
	mine, err := l.slice(root, question.interval)
	if err != nil {
		return err
	}
	switch {
	case out.salt.digest(mine) == question.digest:
		out.skipThrough(question.last)
		return nil
	case mine.count <= fewIDs || mine.count >= lopsided*question.digest.count:
		return l.listIDs(out, mine, question.interval)
	}
	pieces, err := l.split(mine, question.interval, out.salt)
	out.add(pieces...)
	return err
}

// listIDs adds the IDs of n, the slice of the list in v. If they do not all
// fit, the span ends with the last that does.
func (l *List) listIDs(out *draft, n *node, v interval) error {
	ids := make([]ID, 0, min(n.count, uint64(out.idRoom())))
	for id, err := range l.each(n) {
		if err != nil {
			return err
		}
		if len(ids) == cap(ids) {
			v.last = ids[len(ids)-1]
			break
		}
		ids = append(ids, id)
	}
	out.add(idSpan(v, ids))
	return nil
}
