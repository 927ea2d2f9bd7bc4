package contentlist

import "encoding/binary"

// claim is what a span says about its interval.
type claim byte

const (
	claimNothing claim = iota // it is not asked about, or both sides agree
	claimDigest               // the sender's IDs in it have this digest
	claimIDs                  // these are all the sender's IDs in it
)

const (
	// claimShift leaves room in a span's first byte for a length up to idSize.
	claimShift = 6

	// maxSpanSize bounds the encoding of a span, not counting any IDs in it.
	maxSpanSize = 2 + idSize + binary.MaxVarintLen64 + fingerprintSize
)

// span is one interval of a message.
type span struct {
	interval
	claim  claim
	digest digest
	ids    []ID
}

func silentSpan(v interval) span { return span{interval: v} }

func digestSpan(v interval, d digest) span { return span{interval: v, claim: claimDigest, digest: d} }

func idSpan(v interval, ids []ID) span { return span{interval: v, claim: claimIDs, ids: ids} }

// written returns which bytes of the span's last ID travel. Those before are as
// in its first ID, which the receiver knows, and those after are all ones.
func (v interval) written() (from, to int) {
	to = idSize
	for to > 0 && v.last[to-1] == 0xff {
		to--
	}
	return min(sharedBits(v.first, v.last)/8, to), to
}

func (s span) appendTo(data []byte) []byte {
	from, to := s.written()
	data = append(data, byte(s.claim)<<claimShift|byte(from), byte(to-from))
	data = append(data, s.last[from:to]...)
	switch s.claim {
	case claimDigest:
		data = binary.AppendUvarint(data, s.digest.count)
		data = append(data, s.digest.fingerprint[:]...)
	case claimIDs:
		data = binary.AppendUvarint(data, uint64(len(s.ids)))
		data = appendIDs(data, s.ids)
	}
	return data
}

func (s span) size() int { return len(s.appendTo(make([]byte, 0, maxSpanSize))) }

// decodeSpan reads the span that starts at first.
func decodeSpan(in *reader, first ID) span {
	head := in.byte()
	from := int(head % (1 << claimShift))
	to := from + int(in.byte())
	if to > idSize {
		in.fail("a bound longer than an ID")
		return span{}
	}
	s := span{interval: interval{first, lastID}, claim: claim(head >> claimShift)}
	copy(s.last[:from], first[:])
	in.fill(s.last[from:to])
	shortestFrom, shortestTo := s.written()
	in.require(from == shortestFrom && to == shortestTo, "a bound not in its shortest form")
	in.require(s.first.Compare(s.last) <= 0, "bounds out of order")

	switch s.claim {
	case claimNothing:
	case claimDigest:
		s.digest.count = in.number(maxCount)
		in.fill(s.digest.fingerprint[:])
	case claimIDs:
		s.ids = in.ids(int(in.number(MaxMessage)))
		if len(s.ids) > 0 {
			in.require(s.covers(extentOf(s.ids)), "IDs outside their span")
		}
	default:
		in.fail("unknown claim")
	}
	return s
}
