package options

// This file resolves the inputs that stand for other inputs, so that the rest of the provider sees only one spelling.

import (
	"os"
	"slices"
	"strings"

	"github.com/mitchellh/go-homedir"
)

// imply gives an option the value that another input stands for. It fails if the option has a different value.
func (p *Parsed) imply(input, option string, value Value) {
	if value == nil {
		return
	}
	given := p.Values[option]
	if given == nil {
		p.Values[option] = value
		return
	}
	if !given.Equal(value) {
		p.Fail(input, "contradicts %s: %q; remove %s", option, given, input)
	}
}

// moveDeprecated gives each deprecated input's value to its successor, if it has one. It then drops all deprecated
// inputs, with a warning for each.
func moveDeprecated(p *Parsed) {
	move := func(old, successor string, value Value) {
		if p.Unknown[old] {
			p.Unknown[successor] = true
		}
		p.imply(old, successor, value)
	}
	move(VmDriver, Driver, p.Values[VmDriver])

	var cni Value
	if p.Values[EnableDefaultCni].Bool() {
		cni = Value{"bridge"}
	}
	move(EnableDefaultCni, Cni, cni)

	for _, o := range All {
		if o.Deprecated == "" {
			continue
		}
		if p.Values[o.Name] != nil {
			p.Warn(o.Name, "is deprecated. %s", o.Deprecated)
		}
		delete(p.Values, o.Name)
		delete(p.Unknown, o.Name)
	}
}

// takeSetting removes a key from the value of addonSettings, and returns the key's value or "".
func (p *Parsed) takeSetting(key string) string {
	value := p.Values[AddonSettings].Settings()[key]
	others := slices.DeleteFunc(p.Values[AddonSettings], func(entry string) bool {
		return strings.HasPrefix(entry, key+"=")
	})
	if len(others) == 0 {
		delete(p.Values, AddonSettings)
	} else {
		p.Values[AddonSettings] = others
	}
	return value
}

// moveAutoPauseInterval moves the auto-pause addon's setting interval to the option autoPauseInterval.
func moveAutoPauseInterval(p *Parsed) {
	addonIsListed := slices.Contains(p.Values[Addons], AutoPauseAddon)
	// Settings that are not known yet may turn out to hold an interval.
	if p.Unknown[AddonSettings] && addonIsListed && p.Values[AutoPauseInterval] == nil {
		p.Unknown[AutoPauseInterval] = true
	}

	interval := p.takeSetting("auto-pause.interval")
	if interval == "" {
		return
	}
	p.imply(AddonSettings, AutoPauseInterval, Value{interval})
	if !addonIsListed && !p.Unknown[Addons] {
		p.WarnOfUnlistedAddon(AutoPauseAddon)
	}
}

// moveBalancerRange moves the metallb addon's settings startIp and endIp to the option loadBalancerRange.
func moveBalancerRange(p *Parsed, l *Library) {
	first := p.takeSetting("metallb.startIp")
	last := p.takeSetting("metallb.endIp")
	if first == "" || last == "" {
		return
	}

	addresses, err := addressRange(first+"-"+last, l)
	if err != nil {
		p.Fail(AddonSettings, "metallb.startIp and endIp %v", err)
		return
	}
	p.imply(AddonSettings, LoadBalancerRange, Value{addresses})
}

// implyLoadBalancer turns loadBalancer on when only loadBalancerRange is given. It drops the range when loadBalancer is
// false.
func implyLoadBalancer(p *Parsed) {
	loadBalancer := p.Values[LoadBalancer]
	hasRange := p.Values[LoadBalancerRange] != nil

	turnedOff := loadBalancer != nil && !loadBalancer.Bool()
	if turnedOff {
		if hasRange {
			p.Warn(LoadBalancerRange, "has no effect while loadBalancer is false")
		}
		delete(p.Values, LoadBalancerRange)
		return
	}

	isGiven := loadBalancer != nil || p.Unknown[LoadBalancer]
	if isGiven {
		return
	}
	if p.Unknown[LoadBalancerRange] {
		p.Unknown[LoadBalancer] = true
	} else if hasRange {
		p.Values[LoadBalancer] = Value{"true"}
	}
}

// dropMissingSnapshot unsets an optional fromSnapshot whose file does not exist. Everything after parsing then sees an
// ordinary new cluster.
func dropMissingSnapshot(p *Parsed) {
	optional := p.Values[FromSnapshotOptional].Bool()
	if optional && p.Values[FromSnapshot] == nil && !p.Unknown[FromSnapshot] {
		p.Warn(FromSnapshotOptional, "has no effect without fromSnapshot")
	}

	mayBeOptional := optional || p.Unknown[FromSnapshotOptional]
	path, _ := homedir.Expand(p.Values[FromSnapshot].String())
	if !mayBeOptional || path == "" {
		return
	}
	if _, err := os.Lstat(path); os.IsNotExist(err) {
		delete(p.Values, FromSnapshot)
		p.SnapshotMissing = true
	}
}
