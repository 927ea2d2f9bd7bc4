package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

const strategies = "hold, pull, keep, instant, flood or popular"

// checkedFlag is a flag whose text is checked as it is given.
type checkedFlag func(text string) error

func (f checkedFlag) Set(text string) error { return f(text) }
func (checkedFlag) String() string          { return "" }
func (checkedFlag) Type() string            { return "string" }

func parsed[T any](value *T, parse func(string) (T, error)) checkedFlag {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

func strategyFlag(routine *tism.Routine) checkedFlag { return parsed(routine, tism.ParseRoutine) }

func domainsFlag(domains *[]keys.Domain) checkedFlag {
	return func(text string) error {
		domain, err := keys.ParseDomain(text)
		*domains = append(*domains, domain)
		return err
	}
}

type audienceFlags struct{ org, public bool }

func (f *audienceFlags) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&f.org, "org", false, "let any colleague join it by name")
	command.Flags().BoolVar(&f.public, "public", false, "let anyone join it as NAME@DOMAIN")
}

func (f audienceFlags) chosen() (target.Audience, error) {
	switch {
	case f.org && f.public:
		return 0, cli.Usagef("choose one of --org and --public; a public target is open to colleagues too")
	case f.org:
		return target.Colleagues, nil
	case f.public:
		return target.Anyone, nil
	}
	return target.Invitees, nil
}

func parseQuorum(text string) (int, error) {
	quorum, err := strconv.Atoi(text)
	if err != nil || quorum < 1 {
		return 0, fmt.Errorf("%.40q is not a number of homes", text)
	}
	return quorum, nil
}
