//! Language models through the public interface, against naive references.

mod arpa;
mod files;
mod naive;
mod scoring;
mod support;
mod training;
