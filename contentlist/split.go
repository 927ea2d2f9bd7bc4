package contentlist

const (
	// fanOut is the most pieces that one side cuts an interval into. Four such
	// cuts take a million IDs down to a handful, within three round trips.
	fanOut = 20

	// pieceSize is the fewest IDs that are on average worth a digest.
	pieceSize = 4
)

// split describes n, the slice of the list in v, as digests of nearly equal
// count that cover v. Cutting by count makes the number of rounds independent
// of the times that posters chose.
func (l *List) split(n *node, v interval, s salt) ([]span, error) {
	pieces := min(max(n.count/pieceSize, 1), fanOut)
	slack := n.count / pieces / 4

	spans := make([]span, 0, pieces)
	first := v.first
	for i := range pieces {
		last := v.last
		if i+1 < pieces {
			var err error
			if last, err = l.boundNear(n, n.count*(i+1)/pieces, slack); err != nil {
				return nil, err
			}
		}
		piece, err := l.slice(n, interval{first, last})
		if err != nil {
			return nil, err
		}
		spans = append(spans, digestSpan(interval{first, last}, s.digest(piece)))
		first = last.next()
	}
	return spans, nil
}

// boundNear returns an ID at or below which n has rank IDs, give or take slack.
// It takes the highest fork that will do: that is a short prefix on the wire,
// and the hashes on both sides of it are stored. The rank must leave at least
// one ID on each side.
func (l *List) boundNear(n *node, rank, slack uint64) (ID, error) {
	for {
		if err := l.open(n); err != nil {
			return ID{}, err
		}
		if n.isLeaf() {
			return commonPrefix(n.ids[rank-1], n.ids[rank]).half(0).last(), nil
		}
		switch below := n.children[0].count; {
		case rank+slack < below:
			n = n.children[0]
		case rank > below+slack:
			n, rank = n.children[1], rank-below
		default:
			return n.shared.half(0).last(), nil
		}
	}
}
