package premises

import (
	"context"

	"example.org/ums/cmd/umsd/internal/relief"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/gateways/imap"
	"example.org/ums/gateways/irc"
	"example.org/ums/gateways/login"
	"example.org/ums/gateways/mx"
	"example.org/ums/gateways/nntp"
	"example.org/ums/gateways/smtp"
	"example.org/ums/ta/discover"
	"example.org/ums/ua/hosted"
)

func (p *Premises) openMX(ctx context.Context) error {
	if !p.Mail.MX.IsSet() && p.Term == nil {
		return nil
	}
	p.mx = relief.New(p.newMX(p.Mail))
	return p.open(ctx, p.mx, port{"mx", p.Mail.MX, startTLS})
}

// newMX takes only the size limit and the milters from mail, as nothing else can change.
func (p *Premises) newMX(mail settings.Mail) *mx.Server {
	finder := discover.New(p.network)
	config := mx.Config{
		Hostname: string(p.Host()), Office: p.office, MaxSize: int64(mail.MaxSize), Milters: mail.MilterAddresses(p.Dir),
		Resolver: finder.Resolver(), OldServer: p.Mail.OldServer.String(), Dial: finder.DialTrusted, Log: p.Log,
	}
	return mx.New(config)
}

// openClientDoors serves the hosted accounts.
func (p *Premises) openClientDoors(ctx context.Context) error {
	if !p.ServesClients() && p.Term == nil {
		return nil
	}
	config := hosted.Config{Dir: p.Dir, Operator: p.agent.Console(), Dial: p.agent.Dial, Hatch: p.agent.Hatch(), Log: p.Log}
	if p.Term != nil {
		config.Copies = p.Term
	}
	p.host = hosted.New(config)
	gate := login.NewGate(p.host, p.Log)
	p.gate = gate
	news := nntp.New(nntp.Config{Gate: gate, Log: p.Log})
	if err := p.open(ctx, news, port{"nntp", p.Mail.NNTP, forPasswords}, port{"nntps", p.Mail.NNTPS, implicitTLS}); err != nil {
		return err
	}
	submission := smtp.New(smtp.Config{Gate: gate, Hostname: string(p.Host()), Log: p.Log})
	if err := p.open(ctx, submission, port{"smtp", p.Mail.SMTP, forPasswords}, port{"smtps", p.Mail.SMTPS, implicitTLS}); err != nil {
		return err
	}
	chat := irc.New(irc.Config{Gate: gate.For(hosted.Chat{Host: p.host}), Hostname: string(p.Host()), Log: p.Log})
	if err := p.open(ctx, chat, port{"irc", p.Chat.IRC, forPasswords}, port{"ircs", p.Chat.IRCS, implicitTLS}); err != nil {
		return err
	}
	folders := imap.New(imap.Config{Gate: gate, Log: p.Log})
	return p.open(ctx, folders, port{"imap", p.Mail.IMAP, forPasswords}, port{"imaps", p.Mail.IMAPS, implicitTLS})
}
