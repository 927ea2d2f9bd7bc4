package talk

import "context"

// New reports whether the listener's label had no mark until now.
func (l *Listener) New() bool { return l.keeper != nil && l.keeper.made }

// Seek has Next go on from another of this device's marks.
func (l *Listener) Seek(m Mark) { l.mark = m }

// Backlog counts, by conversation, the stored posts that Next has yet to return. It
// costs as much as hearing them does.
func (l *Listener) Backlog(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{}
	for mark := l.mark; ctx.Err() == nil; {
		events, next, err := l.talk.Source.After(ctx, mark)
		if err != nil || next == mark {
			return counts, err
		}
		for _, e := range events {
			if e.Kind == Posted {
				counts[e.In]++
			}
		}
		mark = next
	}
	return nil, ctx.Err()
}
