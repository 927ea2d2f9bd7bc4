package quest

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
)

func numbered(n int) Record { return Record{Attrs: filter.Attrs{"n": filter.Int(int64(n))}} }

func TestOnlyTheAskerOpensAReply(t *testing.T) {
	asker := keys.NewSecret().Opener()
	reply := Reply{Channel: channelFor(keys.NewSecret(), asker.Recipient()), Stage: Finished, Records: []Record{numbered(0)}}
	sealed := check.Must(reply.Seal(asker.Recipient()))(t)
	opened := check.Must(OpenReply(asker, sealed))(t)
	check.Equal(t, "the reply", string(codec.Encode(opened)), string(codec.Encode(reply)))
	check.Is(t, "another key", check.Err(OpenReply(keys.NewSecret().Opener(), sealed)), keys.ErrOpen)
	promise := check.Must(Reply{Channel: reply.Channel}.Seal(asker.Recipient()))(t)
	check.Equal(t, "the size of a promise", len(promise), len(sealed))
}

func TestChannelsDoNotLinkQueries(t *testing.T) {
	source, first, second := keys.NewSecret(), keys.NewSecret().Opener().Recipient(), keys.NewSecret().Opener().Recipient()
	a, b := channelFor(source, first), channelFor(source, second)
	check.Equal(t, "the channel of a renewal", channelFor(source, first), a)
	check.Equal(t, "anything in common", a.Handle == b.Handle || a.Secret == b.Secret, false)
}

func TestACallIsSealedBothWays(t *testing.T) {
	source := keys.NewSecret()
	channel, content := channelAt(source, Handle{1}), []byte("the content of a file\x80\x00")
	var last []byte
	to := func(source keys.Secret, failure error) func([]byte) ([]byte, error) {
		return func(sent []byte) ([]byte, error) {
			last = respond(source, sent, func(Handle, Request) ([]byte, error) { return content, failure })
			return last, nil
		}
	}
	request := Request{Piece: &Piece{Length: len(content)}}
	check.Same(t, "the data", check.Must(channel.Call(request, to(source, nil)))(t), content)
	check.Equal(t, "the data shows", bytes.Contains(last, content), false)

	replay := func([]byte) ([]byte, error) { return last, nil }
	check.Is(t, "an earlier response", check.Err(channel.Call(request, replay)), wire.Invalid)
	check.Is(t, "another source", check.Err(channel.Call(request, to(keys.NewSecret(), nil))), wire.Invalid)

	_, err := channel.Call(request, to(source, errors.New("open /home/carol/file: denied")))
	check.Is(t, "a failure", err, wire.Unavailable)
	check.Equal(t, "its words cross", strings.Contains(err.Error(), "carol"), false)
}

func TestAnAskerTrustsNoReply(t *testing.T) {
	tally := newTally(check.Sure(filter.Parse("n < 10")))
	huge := Record{Attrs: filter.Attrs{"n": filter.Int(2), "text": filter.String(strings.Repeat("x", filter.MaxValue+1))}}
	negative := Record{Attrs: numbered(3).Attrs, File: &File{Size: -1}}
	swapped := Record{Attrs: filter.Attrs{"n": filter.Int(4), "sha256": filter.String(strings.Repeat("00", 32))}, File: &File{SHA256: [32]byte{1}}}
	reply := Reply{Records: []Record{numbered(1), numbered(10), numbered(1), huge, negative, swapped, {}}}
	check.Equal(t, "answers", len(tally.take(reply, wire.Trail{})), 1)
	check.Equal(t, "answers in a repeat", len(tally.take(reply, wire.Trail{})), 0)
	check.Equal(t, "sources to hurry", len(tally.unhurried()), 1)
	tally.take(reply, wire.Trail{})
	check.Equal(t, "sources to hurry again", len(tally.unhurried()), 0)

	reply.Channel.Handle = Handle{1}
	check.Equal(t, "answers from another source", len(tally.take(reply, wire.Trail{})), 1)
	for i := range 2 * maxPromises {
		tally.take(Reply{Channel: Channel{Handle: Handle{2, byte(i), byte(i >> 8)}}}, wire.Trail{})
	}
	check.Equal(t, "promises", len(tally.promises), maxPromises)
}

func TestANewQueryDisplacesTheIdlest(t *testing.T) {
	var d docket
	admit := func(n int) *inquiry {
		return d.admit(t.Context(), wire.Query{ID: wire.FlightID{byte(n), byte(n >> 8)}, Standing: true}, Channel{})
	}
	var all []*inquiry
	for n := range maxInquiries {
		all = append(all, admit(n))
	}
	check.Equal(t, "what a renewal opens", admit(0), nil)
	admit(maxInquiries)
	check.Equal(t, "inquiries", len(d.open), maxInquiries)
	check.Equal(t, "the renewed one is in hand", d.open[maxInquiries-2], all[0])
	check.Equal(t, "the idlest has ended", all[1].life.Err() != nil, true)
}

func FuzzReply(f *testing.F) {
	f.Add(pad(codec.Encode(Reply{Stage: Finished, Records: []Record{numbered(1), {Attrs: numbered(2).Attrs, File: &File{Name: "a"}}}})))
	query := check.Sure(filter.Parse("n < 10"))
	f.Fuzz(func(t *testing.T, plain []byte) {
		reply, _ := decodePadded[Reply](plain)
		for _, answer := range newTally(query).take(reply, wire.Trail{}) {
			check.OK(t, answer.Attrs.Check())
			check.Equal(t, "a match", query.Match(answer.Attrs), true)
		}
	})
}

func FuzzRequest(f *testing.F) {
	f.Add(pad(codec.Encode(Request{Piece: &Piece{Offset: 1, Length: 2}})))
	channel := channelAt(keys.Secret{1}, Handle{2})
	f.Fuzz(func(t *testing.T, plain []byte) {
		handle := func(Handle, Request) ([]byte, error) { return nil, nil }
		check.Equal(t, "a response to noise", len(respond(keys.Secret{1}, plain, handle)), 0)
		sent := codec.Encode(envelope{channel.Handle, channel.Secret.Cipher(requestLabel).Seal(plain, nil)})
		check.OK(t, check.Err(channel.Secret.Cipher(responseLabel).Open(respond(keys.Secret{1}, sent, handle), sent)))
	})
}
