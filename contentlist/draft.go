package contentlist

// draft is a message being written, which keeps track of its limits.
type draft struct {
	message
	size int
}

func newDraft(h header) *draft { return &draft{message{header: h}, headerSize} }

// full reports whether one more split interval, with a gap before it, might
// not fit.
func (d *draft) full() bool {
	const reserve = fanOut + 1
	return len(d.spans)+reserve > maxSpans || d.size+reserve*maxSpanSize > MaxMessage
}

// idRoom returns how many IDs one more span can hold.
func (d *draft) idRoom() int { return (MaxMessage - d.size - maxSpanSize) / idSize }

// next returns the first ID of the span to come.
func (d *draft) next() ID {
	if len(d.spans) == 0 {
		return firstAt(d.cut)
	}
	return d.end().next()
}

// add appends spans, the first of which starts at next.
func (d *draft) add(spans ...span) {
	for _, s := range spans {
		d.spans = append(d.spans, s)
		d.size += s.size()
	}
}

// skipThrough says nothing of the IDs up to and including last.
func (d *draft) skipThrough(last ID) {
	if n := len(d.spans) - 1; n >= 0 && d.spans[n].claim == claimNothing {
		d.size -= d.spans[n].size()
		d.spans = d.spans[:n]
	}
	d.add(silentSpan(interval{d.next(), last}))
}
