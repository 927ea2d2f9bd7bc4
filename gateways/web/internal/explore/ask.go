package explore

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

// The bounds of one query, and what its form starts with.
const (
	maxSeconds, usualSeconds = 60, 5
	maxAnswers, usualAnswers = 200, 50
)

// question is the form.
type question struct {
	Filter, Text  string
	Seconds, Most int
}

type askPage struct {
	tab
	question
	// Outcome is nil until something has been asked.
	Outcome *outcome
	Topics  []ua.Topic
}

var askView = newView[askPage]("ask.html")

func showAsk(v *user.Visit) error {
	return showAnswers(v, question{Seconds: usualSeconds, Most: usualAnswers}, nil)
}

func showAnswers(v *user.Visit, q question, o *outcome) error {
	shown := askPage{tab: newTab(v, link.Ask), question: q, Outcome: o}
	shown.Topics, _ = consult(v, &shown.tab, v.Desk.Topics)
	return askView.Show(v.Visit, shown.head(), shown)
}

func ask(v *user.Visit) error {
	q := question{Filter: v.Field("filter"), Text: v.Field("text")}
	query, err := filter.Parse(q.Filter)
	if err != nil {
		return err
	}
	if q.Seconds, err = numberIn(v, "seconds", maxSeconds); err != nil {
		return err
	}
	if q.Most, err = numberIn(v, "answers", maxAnswers); err != nil {
		return err
	}
	var people atomic.Int64
	options := ua.AskOptions{Text: q.Text, Timeout: time.Duration(q.Seconds) * time.Second, Count: q.Most, Ending: ua.Hurry, Asked: func() { people.Add(1) }}
	ctx, stop := context.WithTimeout(v.Context(), options.Timeout+patience)
	defer stop()
	var answers []ua.Answer
	var failure error
	for answer, err := range v.Desk.Ask(ctx, query, options) {
		if failure = err; err == nil {
			answers = append(answers, answer)
		}
	}
	// Whoever has been asked must not be asked again for want of a word on that.
	if failure != nil && len(answers) == 0 && people.Load() == 0 {
		return failure
	}
	o := tabulate(query, answers)
	o.People, o.Full, o.Broken = int(people.Load()), len(answers) == q.Most, failure != nil
	return showAnswers(v, q, &o)
}

func numberIn(v *user.Visit, field string, most int) (int, error) {
	n, err := strconv.Atoi(v.Field(field))
	if err != nil || n < 1 || n > most {
		return 0, page.Refusef(http.StatusUnprocessableEntity, "the number of %s must be from 1 to %d", field, most)
	}
	return n, nil
}

func addTopic(v *user.Visit) error {
	about, err := filter.Parse(v.Field("about"))
	if err != nil {
		return err
	}
	if _, err := v.Desk.OfferAbout(v.Context(), about); err != nil {
		return err
	}
	return v.Done(link.Ask+"#topics", "Such questions now come to your inbox.")
}

func removeTopic(v *user.Visit) error {
	topics, err := v.Desk.Topics(v.Context())
	if err != nil {
		return err
	}
	at := slices.IndexFunc(topics, func(t ua.Topic) bool { return t.ID.String() == v.Field("id") })
	if at < 0 {
		return wire.NotFound.Errorf("you have stopped taking those questions already")
	}
	if err := v.Desk.WithdrawTopic(v.Context(), topics[at]); err != nil {
		return err
	}
	return v.Done(link.Ask+"#topics", "You no longer take those questions.")
}
