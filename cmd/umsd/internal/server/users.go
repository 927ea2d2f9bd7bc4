package server

import (
	"context"
	"strings"
	"unicode"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/steward"
)

// UserAddress takes a name alone, or with this server's own domain.
func (s *Server) UserAddress(text string) (keys.Address, error) {
	settings, err := s.Settings()
	if err != nil {
		return "", err
	}
	return steward.Address(text, settings.Domain.Name())
}

// UserName is [Server.UserAddress] without the domain.
func (s *Server) UserName(text string) (keys.Name, error) {
	address, err := s.UserAddress(text)
	return address.Name(), err
}

// WithAccount opens a hosted account with the phrase on standard input. The store
// is left alone while that is typed, or a server that starts could not have it.
func (s *Server) WithAccount(ctx context.Context, name keys.Name, run func(context.Context, ta.Console, *hosted.Account) error) error {
	err := s.WithConsole(ctx, func(ctx context.Context, console ta.Console) error {
		_, err := wire.Hosted.Call(ctx, console, name)
		return err
	})
	if err != nil {
		return err
	}
	phrase, err := s.ReadPhrase()
	if err != nil {
		return err
	}
	return s.WithConsole(ctx, func(ctx context.Context, console ta.Console) error {
		account, err := hosted.Recover(ctx, console, name, phrase)
		if err != nil {
			return err
		}
		return run(ctx, console, account)
	})
}

// ReadPhrase takes the organisation's recovery phrase from standard input.
func (s *Server) ReadPhrase() (keys.Phrase, error) {
	words, err := s.ReadSecret("The organisation's recovery phrase", func(text string) bool {
		return len(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })) >= keys.PhraseWords
	})
	if err != nil {
		return keys.Phrase{}, err
	}
	if strings.TrimSpace(words) == "" {
		return keys.Phrase{}, cli.Usagef("this takes the organisation's recovery phrase, which `umsd init` showed, on standard input")
	}
	return keys.ParsePhrase(words)
}
