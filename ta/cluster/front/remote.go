package front

import (
	"context"
	"net"
	"sync"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/bus"
	"example.org/ums/ta/cluster/conduit"
	"example.org/ums/ta/cluster/tie"
	"example.org/ums/ta/wire/link"
)

// question is a message between a follower and the leader. One from a follower is a
// login, or with an Op a request. One from the leader asks for a count of connections.
type question struct {
	Lane    link.Lane    `cbor:"1,keyasint,omitempty"`
	Key     keys.Public  `cbor:"2,keyasint"`
	Version link.Version `cbor:"3,keyasint,omitempty"`
	Op      string       `cbor:"4,keyasint,omitempty"`
	Body    []byte       `cbor:"5,keyasint,omitempty"`
}

type answer struct {
	Admitted    bool   `cbor:"1,keyasint,omitempty"`
	Reply       []byte `cbor:"2,keyasint,omitempty"`
	Connections int    `cbor:"3,keyasint,omitempty"`
	Failed      bool   `cbor:"4,keyasint,omitempty"`
}

// message has a question, the answer to the one with the same number, or the leader's orders.
type message struct {
	Number   uint64        `cbor:"1,keyasint,omitempty"`
	Question *question     `cbor:"2,keyasint,omitempty"`
	Answer   *answer       `cbor:"3,keyasint,omitempty"`
	Wake     []keys.Public `cbor:"4,keyasint,omitempty"`
	Kick     []keys.Public `cbor:"5,keyasint,omitempty"`
}

// talk is either end of the tie between a follower and the leader.
type talk struct {
	*tie.Tie

	mu      sync.Mutex // guards what follows
	asked   uint64
	waiting map[uint64]chan answer
}

func newTalk(t *tie.Tie) *talk { return &talk{Tie: t, waiting: map[uint64]chan answer{}} }

func (t *talk) say(m message) {
	_ = t.Send(codec.Encode(m)) // It fails only once the tie has ended, which both ends heed.
}

func (t *talk) ask(ctx context.Context, q question) (answer, error) {
	answered := make(chan answer, 1)
	t.mu.Lock()
	t.asked++
	number := t.asked
	t.waiting[number] = answered
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.waiting, number)
	}()
	t.say(message{Number: number, Question: &q})
	select {
	case a := <-answered:
		if !a.Failed {
			return a, nil
		}
	case <-t.Context().Done():
	case <-ctx.Done():
	}
	return answer{}, errDeposed
}

// listen returns when the tie ends. It calls respond in a goroutine for each question.
func (t *talk) listen(respond func(question) answer, obey func(message)) {
	defer t.Close()
	for body := range t.Messages() {
		var m message
		switch err := codec.DecodeLoose(body, &m); {
		case err != nil:
			return
		case m.Question != nil:
			go func() { t.say(message{Number: m.Number, Answer: new(respond(*m.Question))}) }()
		case m.Answer != nil:
			t.mu.Lock()
			if answered := t.waiting[m.Number]; answered != nil {
				answered <- *m.Answer
			}
			t.mu.Unlock()
		default:
			obey(m)
		}
	}
}

// remote is a leader on another node.
type remote struct {
	*talk
	trunk *conduit.Trunk
}

func (f *Front) dial(ctx context.Context, term uint64) leader {
	requests, connections := f.subjects(term)
	t, err := tie.Dial(ctx, f.config.Mesh, requests)
	if err != nil {
		return nil
	}
	trunk, err := conduit.Dial(t.Context(), f.config.Mesh, connections)
	if err != nil {
		t.Close()
		return nil
	}
	context.AfterFunc(trunk.Context(), t.Close)
	if s := f.stage.Load(); s != nil && s.term.Number == term { // It has opened meanwhile.
		t.Close()
		return nil
	}
	r := &remote{newTalk(t), trunk}
	go r.listen(func(question) answer { return answer{Connections: f.bus.Connections()} }, f.obey)
	return r
}

func (f *Front) obey(m message) {
	for _, key := range m.Kick {
		f.bus.Kick(key)
	}
	for _, key := range m.Wake {
		f.bus.Wake(key)
	}
}

func (r *remote) context() context.Context { return r.Context() }

func (r *remote) admit(lane link.Lane, key keys.Public) (bool, error) {
	a, err := r.ask(r.Context(), question{Lane: lane, Key: key})
	return a.Admitted, err
}

func (r *remote) handle(q bus.Request) ([]byte, error) {
	a, err := r.ask(r.Context(), question(q))
	return a.Reply, err
}

func (r *remote) carry(client net.Conn, by conduit.Door, carried func()) error {
	err := r.trunk.Carry(client, by, carried)
	if err != nil {
		r.Close() // The trunk has ended.
	}
	return err
}
