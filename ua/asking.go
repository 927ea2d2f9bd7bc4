package ua

import (
	"context"
	"iter"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/quest"
)

type (
	// Source is what an offer answers from: its Offers, the records that it can Find,
	// and a signal that they have Changed.
	Source = quest.Source
	// FileSource is a Source whose records have content, which askers can fetch.
	FileSource = quest.Files
	// Stock is a Source of records in memory, to which a program can Add at any time.
	Stock = quest.Stock
	// Record is one thing that a source has: its Attrs, and perhaps a File.
	Record = quest.Record
	// OfferedFile is the Name, Size and SHA256 of a record's content.
	OfferedFile = quest.File
	// Answer is a Record that matches a query, under an ID; or a person's text, which is
	// also a Message in the inbox. Nothing vouches for it.
	Answer = quest.Answer
	// AnswerID names one source's record in one query.
	AnswerID = quest.ID
	// OfferOptions give a source a lasting Name, and hear when it is Ready and Asked.
	OfferOptions = quest.OfferOptions
	// AskOptions say how answers are collected: a Timeout, a Count, an Ending, and
	// whether to Follow.
	AskOptions = quest.AskOptions
	// Ending is what an asker does about sources that are slower than its timeout.
	Ending = quest.Ending
)

// The endings.
const (
	Abandon       = quest.Abandon       // go without their answers
	Hurry         = quest.Hurry         // have them answer with what they have
	AwaitPromises = quest.AwaitPromises // wait for those that have promised to answer
	AwaitLate     = quest.AwaitLate     // have no timeout
)

// The warnings of [Agent.Ask] that there are more answers than it gave.
var (
	ErrUnfinished = quest.ErrUnfinished
	ErrCutShort   = quest.ErrCutShort
)

// Offer answers queries from anywhere in the router's tree until ctx ends, and then
// returns its error. All of the source is public meanwhile, but not whose it is.
func (a *Agent) Offer(ctx context.Context, source Source, options OfferOptions) error {
	return quest.Serve(ctx, a.device, source, options)
}

// Ask sends a query to the offers that it reaches, without saying who asks, and yields
// each answer once, as it comes. An error, such as that of ctx, is the last that it yields.
func (a *Agent) Ask(ctx context.Context, query filter.Filter, options AskOptions) iter.Seq2[Answer, error] {
	return quest.Ask(ctx, a.device, query, options)
}
