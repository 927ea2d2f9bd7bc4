package contentlist

import (
	"context"
	"errors"
	"slices"
	"testing"

	"example.org/ums/internal/check"
)

var everything = interval{last: lastID}

// opening returns a first request that claims the given digest.
func opening(d digest) []byte {
	return message{header{role: roleRequest}, []span{digestSpan(everything, d)}}.encode()
}

// scripted is a responder that fills in each reply as it pleases.
func scripted(t *testing.T, rounds *int, script func(request message, reply *draft)) Ask {
	return func(_ context.Context, data []byte) ([]byte, error) {
		if *rounds++; *rounds > 1000 {
			t.Fatal("the initiator does not give up")
		}
		request, err := decodeMessage(data, roleRequest)
		check.OK(t, err)
		reply := newDraft(request.reply())
		script(request, reply)
		return reply.encode(), nil
	}
}

// firstQuestion brings the reply up to the first interval asked about.
func firstQuestion(request message, reply *draft) interval {
	if request.spans[0].claim == claimNothing {
		reply.add(request.spans[0])
		return request.spans[1].interval
	}
	return request.spans[0].interval
}

func TestEndlessResponderIsNoticed(t *testing.T) {
	scripts := map[string]func(message, *draft){
		"always disagrees": func(request message, reply *draft) {
			reply.add(digestSpan(firstQuestion(request, reply), digest{count: 1}))
		},
		"agrees on one ID at a time": func(request message, reply *draft) {
			reply.skipThrough(firstQuestion(request, reply).first)
		},
		"breeds doubts": func(request message, reply *draft) {
			v := firstQuestion(request, reply)
			// The widest interval stays the lowest, so that it is asked about next.
			last := firstAt(timeOf(v.last) / 2)
			reply.add(digestSpan(interval{v.first, last}, digest{count: 1}))
			for len(reply.spans) < 2500 {
				reply.add(digestSpan(interval{reply.next(), reply.next()}, digest{count: 1}))
			}
		},
	}
	for name, script := range scripts {
		rounds := 0
		_, err := Reconcile(t.Context(), viewOf(Memory{}), scripted(t, &rounds, script), 0)
		if !errors.Is(err, ErrStalled) || rounds > freeRounds {
			t.Errorf("%s: %v after %d rounds", name, err, rounds)
		}
	}
}

func TestTrickleOfInventedIDsEnds(t *testing.T) {
	rounds := 0
	found, err := Reconcile(t.Context(), viewOf(Memory{}), scripted(t, &rounds, func(request message, reply *draft) {
		id := firstQuestion(request, reply).first
		reply.add(idSpan(interval{id, id}, []ID{id}))
	}), 0)
	if err != nil || !found.Partial || rounds > freeRounds+2 {
		t.Fatalf("partial %v, %v after %d rounds", found.Partial, err, rounds)
	}
}

func TestReplyMustFitItsRequest(t *testing.T) {
	asked := interval{firstAt(10), firstAt(20)}
	request := message{header{role: roleRequest}, []span{
		silentSpan(interval{last: asked.first.previous()}), digestSpan(asked, digest{}),
	}}
	gap, good := request.spans[0], request.reply()
	if !(message{good, []span{gap, idSpan(asked, nil)}}).answers(request) {
		t.Fatal("a good reply is refused")
	}
	for name, reply := range map[string]message{
		"another salt":      {header{roleReply, 0, salt{1}}, []span{gap}},
		"another cut":       {header{roleReply, 1, salt{}}, []span{gap}},
		"claim in a gap":    {good, []span{idSpan(gap.interval, nil)}},
		"claim over a seam": {good, []span{digestSpan(interval{last: asked.last}, digest{})}},
		"beyond the end":    {good, []span{silentSpan(everything)}},
	} {
		if reply.answers(request) {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestFingerprintsChangeWithEveryRequest(t *testing.T) {
	nodes := stored(t, steady.draw(seeded(1), 5))
	var seen []digest
	for range 2 {
		_, err := Reconcile(t.Context(), viewOf(nodes), scripted(t, new(int), func(request message, reply *draft) {
			seen = append(seen, request.spans[0].digest)
			reply.skipThrough(lastID)
		}), 0)
		check.OK(t, err)
	}
	if seen[0] == seen[1] {
		t.Fatal("one set has the same fingerprint twice")
	}
}

func TestGreedyRequestGetsABoundedAnswer(t *testing.T) {
	ids := steady.draw(seeded(1), 40_000)
	nodes := stored(t, ids)
	for _, claimed := range []uint64{0, 1000} {
		for _, step := range []int{20, 100, len(ids)} {
			request := newDraft(header{role: roleRequest})
			for piece := range slices.Chunk(ids, step) {
				last := firstAt(timeOf(piece[len(piece)-1]) + 1).previous()
				request.add(digestSpan(interval{request.next(), last}, digest{count: claimed}))
			}
			used := &meter{Nodes: nodes}
			reply, err := Open(used).Answer(request.encode())
			check.OK(t, err)
			if len(reply) > MaxMessage || used.reads > len(nodes)*2/3 {
				t.Errorf("spans of %d, claiming %d: %d bytes from %d of %d records",
					step, claimed, len(reply), used.reads, len(nodes))
			}
		}
	}
}

func TestMessageLimits(t *testing.T) {
	many := newDraft(header{role: roleReply})
	for range maxSpans + 1 {
		many.add(silentSpan(interval{many.next(), many.next()}))
	}
	long := message{many.header, []span{idSpan(everything, steady.draw(seeded(1), MaxMessage/idSize))}}
	for name, m := range map[string]message{"spans": many.message, "bytes": long} {
		if _, err := decodeMessage(m.encode(), roleReply); !errors.Is(err, ErrMalformed) {
			t.Errorf("too many %s: %v", name, err)
		}
	}
}
