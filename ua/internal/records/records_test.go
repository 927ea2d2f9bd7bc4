package records_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/record"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/enrol"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/uatest"
)

type user struct{ *uatest.Device }

func colleagues(t *testing.T) (alice, bob user) {
	t.Parallel()
	s := tatest.Start(t, "a.example")
	return user{uatest.Join(t, s, s.AddUser("alice"))}, user{uatest.Join(t, s, s.AddUser("bob"))}
}

func (u user) put(key, value string, options ua.PutOptions) ua.Value {
	u.T.Helper()
	return check.Must(u.PutValue(u.Ctx, key, []byte(value), options))(u.T)
}

func spell(values []ua.Value) string {
	var all []string
	for _, v := range values {
		text := string(v.Data)
		if v.Author != "" {
			text += map[bool]string{true: " by ", false: " claiming "}[v.Verified] + string(v.Author.Name())
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func (u user) finds(key string, query ua.ValueQuery, want string) {
	u.T.Helper()
	check.Equal(u.T, "the values under "+key, spell(check.Must(u.Values(u.Ctx, key, query))(u.T)), want)
}

func (u user) removes(key string, options ua.RemoveOptions, want int) {
	u.T.Helper()
	check.Equal(u.T, "values removed", check.Must(u.RemoveValues(u.Ctx, key, options))(u.T), want)
}

var (
	signed = ua.PutOptions{Form: ua.SignedValue}
	all    ua.ValueQuery
)

func TestOnlyItsSecretRemovesAValue(t *testing.T) {
	alice, bob := colleagues(t)
	for _, value := range []string{"one", "two", "two", ""} {
		alice.put("café", value, ua.PutOptions{})
	}
	alice.put("café", "shared", ua.PutOptions{Secret: "s3cret"})
	alice.put("café", "word", signed)
	bob.put("cafe\u0301", "two", ua.PutOptions{})
	bob.finds("café", all, "word by alice, , one, shared, two")

	bob.removes("café", ua.RemoveOptions{Value: []byte("one")}, 0)
	bob.removes("café", ua.RemoveOptions{Secret: "guess"}, 0)
	phone := user{alice.Another()}
	phone.removes("café", ua.RemoveOptions{Value: []byte{}}, 1)
	phone.removes("café", ua.RemoveOptions{}, 3)
	alice.finds("café", all, "shared, two")
	bob.removes("café", ua.RemoveOptions{Secret: "s3cret"}, 1)
	bob.removes("café", ua.RemoveOptions{}, 1)
	alice.finds("café", all, "")
	alice.put("café", "one", ua.PutOptions{})
	bob.finds("café", all, "one")
}

func TestAnImmutableValueIsFoundByItsHashAlone(t *testing.T) {
	alice, bob := colleagues(t)
	hash := alice.put("", "\x00\xff", ua.PutOptions{Form: ua.ImmutableValue, Keep: true}).Key
	bob.put(hash, "squatter", ua.PutOptions{})
	bob.finds(hash, all, "\x00\xff")
	bob.finds(strings.ToUpper(hash), ua.ValueQuery{Form: ua.ImmutableValue}, "\x00\xff")
	check.Equal(t, "another releases it", check.Must(bob.ReleaseValues(bob.Ctx, hash))(t), 0)
	check.Equal(t, "its owner does", check.Must(alice.ReleaseValues(alice.Ctx, hash))(t), 1)
	alice.Server.Advance(time.Hour)
	bob.finds(hash, ua.ValueQuery{Form: ua.ImmutableValue}, "")
}

func TestKeptValuesAreListedChargedAndRemovedThoughOverdue(t *testing.T) {
	alice, _ := colleagues(t)
	before := alice.Used()
	for _, key := range []string{"b", "a", "a"} {
		alice.put(key, "under "+key, ua.PutOptions{Keep: true})
	}
	kept := check.Must(alice.KeptValues(alice.Ctx))(t)
	check.Equal(t, "what is kept", spell(kept)+" "+kept[0].Key, "under a, under b a")
	check.Equal(t, "it is charged", alice.Used() > before, true)
	alice.Server.Advance(2 * time.Hour)
	alice.removes("a", ua.RemoveOptions{}, 1)
	alice.removes("b", ua.RemoveOptions{}, 1)
	check.Equal(t, "what is still kept", spell(check.Must(alice.KeptValues(alice.Ctx))(t)), "")
	check.Equal(t, "the quota in use", alice.Used(), before)
}

func TestWhatAStolenDevicePutEndsWithItsKeys(t *testing.T) {
	alice, bob := colleagues(t)
	thief := user{alice.Another()}
	thief.put("k", "signed", ua.PutOptions{Form: ua.SignedValue, Keep: true})
	thief.put("k", "plain", ua.PutOptions{Keep: true})
	thief.put("k", "secret", ua.PutOptions{Keep: true, Secret: "the thief's"})
	alice.Close()
	alice.Agent = check.Must(ua.RevokeAndRotate(alice.Ctx, alice.Dir, thief.DeviceName(), alice.Phrase, alice.Options()))(t)

	bob.finds("k", ua.ValueQuery{SignedBy: alice.Address()}, "")
	bob.finds("k", all, "signed claiming alice, plain, secret")
	alice.removes("k", ua.RemoveOptions{}, 2)
	check.Equal(t, "values released", check.Must(alice.ReleaseValues(alice.Ctx, "k"))(t), 1)
	alice.Server.Advance(time.Hour)
	bob.finds("k", all, "")
}

func TestFloodingAKeyHidesNoSignedValue(t *testing.T) {
	alice, mallory := colleagues(t)
	alice.put("k", "before", signed)
	for _, options := range []ua.PutOptions{{}, signed} {
		var err error
		for n := 0; err == nil && n < 100; n++ {
			_, err = mallory.PutValue(mallory.Ctx, "k", bytes.Repeat([]byte{byte(n)}, ua.MaxValueSize), options)
		}
		check.Is(t, "the end of the flood", err, wire.TooLarge)
	}
	alice.put("k", "after", signed)
	alice.put("k", "plain", ua.PutOptions{})
	mallory.finds("k", ua.ValueQuery{SignedBy: alice.Address()}, "after by alice, before by alice")
	check.Equal(t, "values in all", len(check.Must(alice.Values(alice.Ctx, "k", all))(t)), 33)
}

func TestABurstIsTakenAtOnceAndReadInPages(t *testing.T) {
	alice, bob := colleagues(t)
	const count = wire.MaxItems + 20
	var puts errgroup.Group
	puts.SetLimit(16)
	for n := range count {
		puts.Go(func() error {
			return check.Err(alice.PutValue(alice.Ctx, "k", fmt.Append(nil, n), ua.PutOptions{TTL: ua.MaxValueTTL}))
		})
	}
	check.OK(t, puts.Wait())
	check.Equal(t, "values", len(check.Must(bob.Values(bob.Ctx, "k", all))(t)), count)
	check.Equal(t, "warnings", len(bob.Warnings), 0)
}

func TestSignedValuesAreFoundWhileTheirAuthorsServerIsDown(t *testing.T) {
	t.Parallel()
	tree := tatest.Grow(t, []keys.Domain{"a.example", "b.example", "c.example"})
	alice, carol := user{uatest.Join(t, tree[0], tree[0].AddUser("alice"))}, user{uatest.Join(t, tree[2], tree[2].AddUser("carol"))}
	carol.put("k", "hers", signed)
	alice.put("k", "mine", signed)
	check.Eventually(t, "all are up to date", func() bool {
		return !slices.ContainsFunc(tree, func(s *tatest.Server) bool {
			status := tatest.Operate(s, wire.Report, wire.Nothing{}).Directory
			return status.Members != 3 || status.Behind > 0
		})
	})
	tree[2].Stop()
	alice.finds("k", ua.ValueQuery{SignedBy: carol.Address()}, "hers by carol")
	_, err := alice.Values(alice.Ctx, "k", ua.ValueQuery{SignedBy: "dave@c.example"})
	check.Is(t, "someone with none", err, wire.Unavailable)
}

// liar is a server that changes the pages that it gives.
type liar struct {
	wire.Line
	change func(*wire.RecordPage)
}

func (l liar) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	data, err := l.Line.Request(ctx, op, body)
	var reply wire.Reply[wire.RecordPage]
	if op != wire.GetRecords.Name || err != nil || codec.DecodeLoose(data, &reply) != nil || reply.Value == nil {
		return data, err
	}
	l.change(reply.Value)
	return codec.Encode(reply), nil
}

func TestADeviceBelievesNothingThatItHasNotVerified(t *testing.T) {
	alice, bob := colleagues(t)
	alice.put("k", "true", signed)
	ring := check.Must(keyring.Read(bob.Dir+"/"+enrol.KeyringFile, nil))(t)
	var change func(*wire.RecordPage)
	bob.Close()
	bob.Agent = check.Must(ua.OpenHosted(device.Config{Dir: t.TempDir(), Ring: ring, Host: func(key keys.Public) (wire.Line, error) {
		line, err := bob.Server.Dial(key)
		return liar{line, func(page *wire.RecordPage) { change(page) }}, err
	}}, bob.Options()))(t)
	defer bob.Close()

	evil := keys.Secret{6}.Signer()
	now := tism.At(bob.Server.Now())
	// remade is the record as a key of the server's own could make it.
	remade := func(l record.Leased, root keys.Root, from tism.Time) record.Leased {
		account, identity := root.Account(1)
		content := l.Record.Content
		content.Value, content.Keeper, content.Author = []byte("false"), evil.Public(), new(keys.Certify(evil, alice.Address(), identity))
		return content.Sign(account.Voice().Signer()).Lease(evil, from, time.Minute)
	}
	for name, lie := range map[string]func(record.Leased) record.Leased{
		"a changed value": func(l record.Leased) record.Leased { l.Record.Value = []byte("false"); return l },
		"a longer lease":  func(l record.Leased) record.Leased { l.Lease.Expires++; return l },
		"an impostor":     func(l record.Leased) record.Leased { return remade(l, keys.NewPhrase().Root(), now) },
		"an expired one":  func(l record.Leased) record.Leased { return remade(l, alice.Phrase.Root(), now.Add(-time.Hour)) },
		"another key's": func(l record.Leased) record.Leased {
			l.Record.Slot.Key[0]++
			return remade(l, alice.Phrase.Root(), now)
		},
	} {
		change = func(page *wire.RecordPage) {
			if page.Now = now.Add(-time.Hour); len(page.Records) > 0 {
				page.Records[0] = lie(page.Records[0])
			}
		}
		for _, query := range []ua.ValueQuery{all, {SignedBy: alice.Address()}} {
			check.Equal(t, name, spell(check.Must(bob.Values(bob.Ctx, "k", query))(t)), "")
		}
	}
	check.Equal(t, "it warns", bob.Warned("forged"), true)
	change = func(*wire.RecordPage) {}
	bob.finds("k", all, "true by alice")
}
