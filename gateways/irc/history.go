package irc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// maxHistory bounds the posts in one answer.
const maxHistory = ua.MaxPage

// history is ums's own command, which pages back for a client without CHATHISTORY.
func (s *session) history(r request) error {
	in, err := s.conversation(r.Params[0])
	if err != nil {
		return err
	}
	limit, err := strconv.Atoi(cmp.Or(r.Param(1), "100"))
	if err != nil || limit < 1 {
		return refuse(errUnknown, r.Command, fmt.Sprintf("Give a channel or a nick, and then how many posts, up to %d", maxHistory))
	}
	posts, err := s.agent.History(r.ctx, in.name, ua.Span{Before: s.earliest[in.name], Limit: min(limit, maxHistory)})
	if err != nil {
		return err
	}
	if len(posts) == 0 {
		delete(s.earliest, in.name)
		s.notice(s.window(in.name), "%s has nothing earlier. HISTORY starts from the latest again.", in.word)
		return nil
	}
	s.earliest[in.name] = posts[0].Point()
	for _, p := range posts {
		s.show(&p, manner{to: in.word, old: true})
	}
	return nil
}

// reference is a place that a client names: a post, a millisecond, or with neither, no bound.
type reference ua.Point

func parseReference(text string) (r reference, err error) {
	switch kind, value, _ := strings.Cut(text, "="); kind {
	case "msgid":
		r.ID, err = tism.ParseID(value)
	case "timestamp":
		r.Time, err = time.Parse(time.RFC3339Nano, value)
	default:
		err = errors.New("no such kind of reference")
	}
	return r, err
}

// start returns the point before the reference, and end the one after it. Posts' times
// are finer than the millisecond that clients are told.
func (r reference) start() ua.Point { return ua.Point(r) }

func (r reference) end() ua.Point {
	if !r.Time.IsZero() {
		r.Time = r.Time.Add(time.Millisecond - time.Microsecond)
	}
	return ua.Point(r)
}

// inquiry is a CHATHISTORY command.
type inquiry struct {
	verb, target string
	references   []reference
	limit        int
}

// shapes has how many references each subcommand takes.
var shapes = map[string]int{"BEFORE": 1, "AFTER": 1, "LATEST": 1, "AROUND": 1, "BETWEEN": 2, "TARGETS": 2}

func parseInquiry(r request) (q inquiry, _ error) {
	q.verb = strings.ToUpper(r.Param(0))
	invalid := func(reason string) error { return fail(r.Command, "INVALID_PARAMS", q.verb, reason) }
	count, known := shapes[q.verb]
	if !known {
		return q, invalid("Use BEFORE, AFTER, LATEST, AROUND, BETWEEN or TARGETS")
	}
	params := r.Params[1:]
	if q.verb != "TARGETS" && len(params) > 0 {
		q.target, params = params[0], params[1:]
	}
	if len(params) != count+1 {
		return q, invalid("Too few parameters, or too many")
	}
	for _, text := range params[:count] {
		at, err := parseReference(text)
		if err != nil && (text != "*" || q.verb != "LATEST") || q.verb == "TARGETS" && at.Time.IsZero() {
			return q, invalid("Give timestamp=YYYY-MM-DDThh:mm:ss.sssZ, or for a conversation msgid=ID")
		}
		q.references = append(q.references, at)
	}
	limit, err := strconv.Atoi(params[count])
	if err != nil || limit < 0 {
		return q, invalid("The limit is not a number")
	}
	q.limit = min(cmp.Or(limit, maxHistory), maxHistory)
	return q, nil
}

// chatHistory is the command of IRCv3's chathistory extension.
func (s *session) chatHistory(r request) error {
	q, err := parseInquiry(r)
	if err != nil {
		return err
	} else if q.verb == "TARGETS" {
		return s.listTargets(q)
	}
	in, err := s.conversation(q.target)
	if err != nil {
		return fail(r.Command, "INVALID_TARGET", q.verb, q.target, "You have no such conversation")
	}
	posts, err := q.answer(func(span ua.Span) ([]ua.Post, error) { return s.agent.History(r.ctx, in.name, span) })
	switch {
	case errors.Is(err, wire.Invalid):
		return fail(r.Command, "INVALID_TARGET", q.verb, q.target, explain(err))
	case err != nil && !errors.Is(err, wire.NotFound): // A post that has gone has nothing around it.
		return fail(r.Command, "MESSAGE_ERROR", q.verb, q.target, explain(err))
	}
	s.inBatch(func(batch string) {
		for _, p := range posts {
			s.show(&p, manner{to: in.word, batch: batch, old: true})
		}
	}, "chathistory", in.word)
	return nil
}

// answer returns the posts that are asked for, oldest first.
func (q inquiry) answer(page func(ua.Span) ([]ua.Post, error)) ([]ua.Post, error) {
	at := q.references[0]
	switch q.verb {
	case "BEFORE":
		return page(ua.Span{Before: at.start(), Limit: q.limit})
	case "AFTER", "LATEST":
		return page(ua.Span{After: at.end(), Limit: q.limit, Oldest: q.verb == "AFTER"})
	case "BETWEEN":
		// Only one order of the two has anything between them. The limit counts from the first.
		posts, err := page(ua.Span{After: at.end(), Before: q.references[1].start(), Limit: q.limit, Oldest: true})
		if err != nil || len(posts) > 0 {
			return posts, err
		}
		return page(ua.Span{After: q.references[1].end(), Before: at.start(), Limit: q.limit})
	}
	// AROUND includes the reference, which is whatever follows the posts before it.
	before, err := page(ua.Span{Before: at.start(), Limit: q.limit})
	if err != nil {
		return nil, err
	}
	from := ua.Span{Limit: q.limit, Oldest: true}
	if len(before) > 0 {
		from.After = before[len(before)-1].Point()
	}
	rest, err := page(from)
	kept := min(len(before), max(q.limit/2, q.limit-len(rest)))
	return slices.Concat(before[len(before)-kept:], rest[:min(len(rest), q.limit-kept)]), err
}

// listTargets names the conversations whose latest posts are between two times.
func (s *session) listTargets(q inquiry) error {
	all, err := s.agent.Conversations()
	if err != nil {
		return err
	}
	from, to := q.references[0], q.references[1]
	backwards := to.Time.Before(from.Time)
	if backwards {
		from, to = to, from
	}
	all = slices.DeleteFunc(all, func(c ua.Conversation) bool {
		return !c.Last.After(from.end().Time) || !c.Last.Before(to.Time) || c.Target != nil && s.channels[c.Name] == nil
	})
	slices.SortFunc(all, func(a, b ua.Conversation) int { return a.Last.Compare(b.Last) })
	if extra := len(all) - q.limit; extra > 0 && backwards {
		all = all[extra:]
	}
	s.inBatch(func(batch string) {
		tags := map[string]string{}
		if batch != "" {
			tags["batch"] = batch
		}
		for _, c := range all[:min(len(all), q.limit)] {
			s.link.Send(tags, s.config.Hostname, "CHATHISTORY", q.verb, s.wordFor(c.Name), c.Last.UTC().Format(serverTime))
		}
	}, "draft/chathistory-targets")
	return nil
}

// inBatch has lines written in a batch, or with "" for its tag if the client takes none.
func (s *session) inBatch(write func(batch string), params ...string) {
	if !s.caps.has(capBatch) {
		write("")
		return
	}
	batch := s.newBatch()
	s.link.Send(nil, s.config.Hostname, "BATCH", append([]string{"+" + batch}, params...)...)
	write(batch)
	s.link.Send(nil, s.config.Hostname, "BATCH", "-"+batch)
}
