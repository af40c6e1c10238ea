// Package tests runs the built plugin through the real Pulumi engine on real clusters. Its files
// need the tag e2e, and a test's prefix names its suite:
//
//	TestE2E     make e2e, one node at a time; .ci/run takes TestE2ECore
//	TestFaults  make faults, one node at a time
//	TestNodes   make e2e-nodes, several nodes at once
//	TestBench   make bench
//	TestRecord  make fixture
//
// No test skips itself for want of Docker or Pulumi: it fails.
package tests
