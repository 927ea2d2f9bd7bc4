package wire_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
)

// script answers each request by its operation's name.
type script func(op string) []byte

func (s script) Request(_ context.Context, op string, _ []byte) ([]byte, error) { return s(op), nil }

func reply[R any](value R) []byte { return codec.Encode(wire.Reply[R]{Value: &value}) }

// decodes returns a check that a reply gives a value, or an error fit to show.
func decodes[Q, R any](op wire.Op[Q, R]) func(*testing.T, []byte) {
	return func(t *testing.T, data []byte) {
		var request Q
		_, err := op.Call(t.Context(), script(func(string) []byte { return data }), request)
		if told, ok := errors.AsType[*wire.Error](err); ok {
			odd := func(r rune) bool { return !unicode.IsPrint(r) }
			if words := string(told.Kind) + told.Message; len(words) > 632 || !utf8.ValidString(words) || strings.ContainsFunc(words, odd) {
				t.Fatalf("%s: an untamed error %q", op.Name, words)
			}
		} else if err != nil && !errors.Is(err, codec.ErrMalformed) {
			t.Fatalf("%s: %v", op.Name, err)
		}
	}
}

func FuzzReply(f *testing.F) {
	alice := sample.NewPerson("alice@a.example")
	item := alice.Note(alice.Own, 1)
	receipt := target.SignReceipt(alice.Root.Signer(), "a.example", item.Entry.Header, 1)
	outcome := wire.Outcome{Status: wire.Delivered, Reason: wire.Full.Errorf("full"), Receipt: &receipt}
	for _, seed := range [][]byte{
		nil, {0xa0},
		codec.Encode(wire.Reply[wire.Nothing]{Error: wire.Denied.Errorf("\x1b\n%s", strings.Repeat("\xff", 700))}),
		reply(alice.Founding.Card), reply(alice.Own.Charter), reply([]int{1, 2}), reply([]byte("chunk")),
		reply(wire.Enrolment{Certificate: alice.Speaker.Certificate}),
		reply(wire.Submitted{Outcomes: []wire.Outcome{outcome}}),
		reply([]wire.Delivery{{Receipt: &receipt, Charter: &alice.Own.Charter}}),
		reply(wire.Fetched{Items: []target.Item{item}, Covered: 1}),
		reply(wire.Feed{Events: []wire.Event{{Item: &item}, {Outcome: &outcome}}, Stale: []wire.Stale{{}}}),
		reply([]wire.Peer{{Endpoints: []string{"a.example:1"}}}),
	} {
		f.Add(seed)
	}
	checks := []func(*testing.T, []byte){ // one for each type of reply
		decodes(wire.Hello), decodes(wire.Join), decodes(wire.Devices), decodes(wire.Submit), decodes(wire.Cancel),
		decodes(wire.Deliver), decodes(wire.Sync), decodes(wire.Upload), decodes(wire.Get), decodes(wire.Card),
		decodes(wire.Describe), decodes(wire.Issuers), decodes(wire.Enact), decodes(wire.Fetch), decodes(wire.AddUser),
		decodes(wire.Users), decodes(wire.Peers), decodes(wire.Queue), decodes(wire.Retry), decodes(wire.Report), decodes(wire.Check),
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, check := range checks {
			check(t, data)
		}
	})
}

func TestOnlyKnownKindsAreFinal(t *testing.T) {
	for err, want := range map[error]bool{
		wire.Closed.Errorf("closed"):                        true,
		fmt.Errorf("sending: %w", wire.Denied.Errorf("no")): true,
		wire.Full.Errorf("full"):                            false,
		wire.Kind("newer").Errorf("unheard of"):             false,
		wire.Unavailable.Wrap(wire.Denied.Errorf("no")):     false,
		errors.New("no kind"):                               false,
	} {
		sample.Equal(t, err.Error(), wire.Final(err), want)
	}
}

func TestFitTakesAtLeastOneThing(t *testing.T) {
	fit := func(weights ...int64) int { return len(wire.Fit(weights, func(w int64) int64 { return w })) }
	sample.Equal(t, "too heavy", fit(wire.MaxWeight+1, 0), 1)
	sample.Equal(t, "just light enough", fit(wire.MaxWeight-1, 1, 1), 2)
	sample.Equal(t, "too many", fit(make([]int64, wire.MaxItems+1)...), wire.MaxItems)
}

func TestAPeerWithoutKeysHasNone(t *testing.T) {
	sample.Equal(t, "key", wire.Peer{Endpoints: []string{"a.example:1"}}.Key(), keys.Public{})
}
