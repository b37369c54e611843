//! Language models through the public interface, against naive references.

mod arpa;
mod combining;
mod delegating;
mod distributed;
mod estimators;
mod files;
mod kenlm;
mod naive;
mod naive_estimators;
mod predicting;
mod scoring;
mod support;
mod training;
mod vocabulary;
