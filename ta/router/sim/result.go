package sim

import (
	"fmt"
	"strings"
)

// Cost is the messages of some queries, summed.
type Cost struct {
	Queries   int
	Answering int // shops that had an answer
	// Out carried the queries and Back the answers, from client to client.
	Out, Back int
	Flood     int // Gnutella's queries and hits
}

func (c *Cost) add(d Cost) {
	*c = Cost{c.Queries + d.Queries, c.Answering + d.Answering, c.Out + d.Out, c.Back + d.Back, c.Flood + d.Flood}
}

// Share is the router's messages as a part of Gnutella's.
func (c Cost) Share() float64 { return float64(c.Out+c.Back) / float64(c.Flood) }

// Result is what a [Scenario] cost.
type Result struct {
	// The queries by author, by how many shops had an answer: 0, 1, 2 to 3, 4 to 10, and more.
	None, One, Few, Several, Many Cost
	ByTitle, Unselective          Cost

	Offers int
	// Offering and Withdrawing count the frames that it took to make, and to end, all offers.
	Offering, Withdrawing int
}

func (r *Result) byAuthor(answering int) *Cost {
	switch {
	case answering == 0:
		return &r.None
	case answering == 1:
		return &r.One
	case answering <= 3:
		return &r.Few
	case answering <= 10:
		return &r.Several
	}
	return &r.Many
}

// Answered is all the queries by author that had an answer.
func (r *Result) Answered() (sum Cost) {
	for _, c := range []Cost{r.One, r.Few, r.Several, r.Many} {
		sum.add(c)
	}
	return sum
}

// String returns the figures as docs/routing.md has them.
func (r *Result) String() string {
	var b strings.Builder
	b.WriteString("| Query | Asked | Shops with an answer | Out | Back | Gnutella | Share |\n| --- | --- | --- | --- | --- | --- | --- |\n")
	row := func(name string, c Cost) {
		if c.Queries == 0 {
			return
		}
		mean := func(sum int) float64 { return float64(sum) / float64(c.Queries) }
		fmt.Fprintf(&b, "| %s | %d | %.1f | %.0f | %.0f | %.0f | %.2f%% |\n",
			name, c.Queries, mean(c.Answering), mean(c.Out), mean(c.Back), mean(c.Flood), 100*c.Share())
	}
	row("an author, answered by no shop", r.None)
	row("by 1", r.One)
	row("by 2 or 3", r.Few)
	row("by 4 to 10", r.Several)
	row("by more", r.Many)
	answered := r.Answered()
	row("all those with an answer", answered)
	row("a title alone", r.ByTitle)
	row("`price < 900`", r.Unselective)
	saved := float64(answered.Flood-answered.Out-answered.Back) / float64(answered.Queries)
	fmt.Fprintf(&b, "\n| Offers | Frames to make them | Frames to withdraw them | Queries that repay both |\n| --- | --- | --- | --- |\n| %d | %d | %d | %.0f |\n",
		r.Offers, r.Offering, r.Withdrawing, float64(r.Offering+r.Withdrawing)/saved)
	return b.String()
}
