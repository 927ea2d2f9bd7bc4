package imap

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/emersion/go-imap/v2"

	"example.org/ums/gateways/imap/internal/section"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// key is a search key (RFC 9051 section 6.4.4), or several made into one.
type key struct {
	// narrow returns those of some copies that match, and leaves the set as it was.
	narrow func(among *roaring.Bitmap) (*roaring.Bitmap, error)
	cost   cost
	count  int
}

// cost is what a key has to consult. The cheapest narrow the candidates first.
type cost int

const (
	ofNumbers cost = iota
	ofView
	ofSizes
	ofOutlines
	ofText
)

func (s *session) compile(c *imap.SearchCriteria) key {
	keys := slices.Concat(s.numberKeys(c), s.flagKeys(c.Flag, true), s.flagKeys(c.NotFlag, false), s.rangeKeys(c), s.textKeys(c))
	for _, inner := range c.Not {
		keys = append(keys, not(s.compile(&inner)))
	}
	for _, pair := range c.Or {
		keys = append(keys, or(s.compile(&pair[0]), s.compile(&pair[1])))
	}
	return and(keys...)
}

func and(keys ...key) (all key) {
	slices.SortStableFunc(keys, func(a, b key) int { return cmp.Compare(a.cost, b.cost) })
	for _, k := range keys {
		all.cost, all.count = k.cost, all.count+k.count
	}
	all.narrow = func(among *roaring.Bitmap) (_ *roaring.Bitmap, err error) {
		for i := 0; i < len(keys) && err == nil && !among.IsEmpty(); i++ {
			among, err = keys[i].narrow(among)
		}
		return among, err
	}
	return all
}

func or(a, b key) key {
	neither := and(not(a), not(b))
	return key{not(neither).narrow, neither.cost, neither.count - 1}
}

func not(k key) key {
	return key{func(among *roaring.Bitmap) (*roaring.Bitmap, error) {
		found, err := k.narrow(among)
		if err != nil {
			return nil, err
		}
		return roaring.AndNot(among, found), nil
	}, k.cost, k.count + 1}
}

// each makes a key that tests one copy at a time. One that can never be read
// does not match.
func (s *session) each(cost cost, matches func(ua.Copy) (bool, error)) key {
	return key{func(among *roaring.Bitmap) (*roaring.Bitmap, error) {
		found := roaring.New()
		for n := range roaring.Values(among) {
			c, _ := s.selected.Copy(ua.Number(n))
			if ok, err := matches(c); err != nil && !wire.Final(err) {
				return nil, err
			} else if ok && err == nil {
				found.Add(n)
			}
		}
		return found, s.ctx.Err()
	}, cost, 1}
}

func (s *session) numberKeys(c *imap.SearchCriteria) (keys []key) {
	add := func(named func() *roaring.Bitmap) {
		keys = append(keys, key{func(among *roaring.Bitmap) (*roaring.Bitmap, error) { return roaring.And(among, named()), nil }, ofNumbers, 1})
	}
	for _, set := range c.SeqNum {
		add(func() *roaring.Bitmap { return s.selected.BySequence(set) })
	}
	for _, set := range c.UID {
		add(func() *roaring.Bitmap { return s.selected.byUID(set) })
	}
	return keys
}

func (s *session) flagKeys(flags []imap.Flag, wanted bool) (keys []key) {
	for _, flag := range flags {
		keys = append(keys, s.each(ofView, func(c ua.Copy) (bool, error) {
			if strings.EqualFold(string(flag), string(flagRecent)) {
				return s.selected.Recent(c.Number) == wanted, nil
			}
			return ua.Flag(flag).In(c.Flags) == wanted, nil
		}))
	}
	return keys
}

func (s *session) rangeKeys(c *imap.SearchCriteria) (keys []key) {
	if !c.Since.IsZero() || !c.Before.IsZero() {
		keys = append(keys, s.each(ofView, func(m ua.Copy) (bool, error) { return between(m.Received, c.Since, c.Before), nil }))
	}
	if c.Larger != 0 || c.Smaller != 0 {
		keys = append(keys, s.each(ofSizes, func(m ua.Copy) (bool, error) {
			size, err := s.agent.MailSize(s.ctx, m)
			return size > c.Larger && (c.Smaller == 0 || size < c.Smaller), err
		}))
	}
	if !c.SentSince.IsZero() || !c.SentBefore.IsZero() {
		keys = append(keys, s.each(ofOutlines, func(m ua.Copy) (bool, error) {
			outline, err := s.agent.HeadingOf(s.ctx, m)
			if err != nil {
				return false, err
			}
			sent := section.Envelope(outline).Date
			if sent.IsZero() {
				sent = m.Received // as in RFC 5256 section 2.2
			}
			return between(sent, c.SentSince, c.SentBefore), nil
		}))
	}
	return keys
}

// between goes by the day that it was in the time's own zone.
func between(t, since, before time.Time) bool {
	day := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
	return !day.Before(since) && (before.IsZero() || day.Before(before))
}

func (s *session) textKeys(c *imap.SearchCriteria) (keys []key) {
	for _, field := range c.Header {
		keys = append(keys, s.fieldKey(ua.Query{In: ua.InField, Field: field.Key, Text: field.Value}))
	}
	for _, text := range c.Body {
		keys = append(keys, s.textKey(ua.Query{In: ua.InBody, Text: text}))
	}
	for _, text := range c.Text {
		keys = append(keys, s.textKey(ua.Query{In: ua.InMessage, Text: text}))
	}
	return keys
}

// fieldKey reads the header of each post for the fields that name its target, since
// the index has a message as it would be in private.
func (s *session) fieldKey(query ua.Query) key {
	indexed := s.textKey(query)
	if !strings.EqualFold(query.Field, "To") && !strings.EqualFold(query.Field, "Reply-To") {
		return indexed
	}
	posted := s.each(ofView, func(c ua.Copy) (bool, error) { return c.PostedIn() != "", nil })
	shown := s.each(ofText, func(c ua.Copy) (bool, error) {
		header, err := s.agent.HeaderOf(s.ctx, c)
		if err != nil {
			return false, err
		}
		return query.InHeader(header)
	})
	return key{or(and(posted, shown), and(not(posted), indexed)).narrow, ofText, 1}
}

func (s *session) textKey(query ua.Query) key {
	return key{func(among *roaring.Bitmap) (*roaring.Bitmap, error) {
		var messages []tism.ID
		copies := map[tism.ID][]uint32{}
		for n := range roaring.Values(among) {
			c, _ := s.selected.Copy(ua.Number(n))
			if copies[c.Message] = append(copies[c.Message], n); len(copies[c.Message]) == 1 {
				messages = append(messages, c.Message)
			}
		}
		messages, err := s.agent.Search(s.ctx, query, messages)
		found := roaring.New()
		for _, id := range messages {
			found.AddMany(copies[id])
		}
		return found, err
	}, ofText, 1}
}
