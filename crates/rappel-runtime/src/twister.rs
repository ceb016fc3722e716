//! MT19937, Matsumoto and Nishimura's generator, with the parameters of C++'s `std::mt19937`.

const WORDS: usize = 624;
const SHIFT: usize = 397;
const UPPER_BIT: u32 = 1 << 31;

pub struct Twister {
    state: [u32; WORDS],
    oldest: usize,
}

impl Twister {
    pub fn new(seed: u32) -> Self {
        let mut state = [seed; WORDS];
        for index in 1..WORDS {
            let last = state[index - 1];
            state[index] = (last ^ last >> 30).wrapping_mul(1_812_433_253).wrapping_add(index as u32);
        }
        Self { state, oldest: 0 }
    }

    pub fn draw(&mut self) -> u32 {
        let ahead = |distance| self.state[(self.oldest + distance) % WORDS];
        let joined = ahead(0) & UPPER_BIT | ahead(1) & !UPPER_BIT;
        let mut word = ahead(SHIFT) ^ joined >> 1 ^ ((joined & 1) * 0x9908_B0DF);
        self.state[self.oldest] = word;
        self.oldest = (self.oldest + 1) % WORDS;
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }
}

#[test]
fn gives_the_number_that_the_cpp_standard_requires() {
    let mut twister = Twister::new(5489);
    assert_eq!(core::iter::repeat_with(|| twister.draw()).nth(9_999), Some(4_123_659_995));
}
